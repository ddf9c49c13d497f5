# Settings for `ocelot collect` and `dvc repro`. Flags override them; docs/settings.md explains them all.
task: follow-face # or pick-place
episodes: 100
seed: 0
runner: process # or docker
frames: raw # lossless, or jpeg
assets: [builtin]

# An empty value means the default. Edit these lines in place: duplicate keys are refused.
# Every setting is listed because `dvc exp run -S` can only change keys that exist.
grow:
footage:
output:
workers:
push:
commit:
remote:
dask:
gpu:
memory_gb:
timeout_s:
seconds:
twins:
driver:

# Only for follow-face
engine:
labels:
wordings:
weights:
rig:
  urdf:
  camera:
    fov_deg:
    size:
    rate_hz:
    height_m:
  frame: [224, 224]
  pan_deg:
  tilt_deg:
  speed_rad_s:
  servo:
faces:
  count:
  head_m:
  x_m:
  y_m:
  z_m:
  bodies:
  roll_deg:
  nod_deg:
  side_light:
  back_light:
motion:
  kinds:
  speed_m_s:
  walk_m_s:
light:
  azimuth_deg:
  elevation_deg:
  sun:
  ambient:
room:
  wall_distance_m:
  height_m:
  tint:
  furniture:
  distractors:
  own:
sensor:
  exposure_ev:
  white_balance_ev:
  saturation:
  gamma:
  defocus_deg:
  shutter_s:
  noise:
  brightness:
  compressed:
  jpeg_quality:
oracle:
  normal:
    kp:
    cap:
    deadband:
  slow:
    kp:
    cap:
    deadband:
kicks:
  enabled:
  gap_s:
  duration_s:

# Only for pick-place; see docs/pick-place.md
misses:
failures:
objects:
  count:
  shapes:
  mass_kg:
  friction:
places:
  count:
lighting:
  azimuth_deg:
  elevation_deg:
  sun:
  ambient:
  tint:
cameras:
  size:
  high_offset_m:
  wrist_offset_m:
  shadows:
  antialiasing:
