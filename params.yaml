# Settings for `ocelot collect` and `dvc repro`. Flags override them; docs/settings.md lists them all.
task: follow-face # or pick-place
episodes: 100
seed: 0
runner: process # or docker
frames: raw # or jpeg
assets: [builtin]
# For follow-face:
# seconds: 10
# engine: planar # or gazebo
