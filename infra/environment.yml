# Gazebo Harmonic, for `make sim-env` and the worker image.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - gz-sim8=8.10
  - gz-transport14-python
  - gz-msgs11-python
  - gz-math7-python
  - sdformat14-python
  - mesalib
  - urdfdom
