# Settings for `ocelot collect` and `dvc repro`. Flags override them; docs/settings.md lists them all.
episodes: 100
seconds: 10
seed: 0
engine: planar # or gazebo
runner: process # or docker
frames: raw # or jpeg
assets: [builtin]
