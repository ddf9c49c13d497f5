# Gazebo Harmonic, for `make sim-env` and the worker image.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - gz-sim8=8.10
  - libgz-rendering8=8.2.2 # these two are the versions that scripts/native.py knows
  - ogre-next=2.3.3
  - gz-transport14-python
  - gz-msgs11-python
  - gz-math7-python
  - sdformat14-python
  - mesalib
  - urdfdom
