# The robot's parameters, at their defaults. docs/robot.md explains them.
# After an edit: docker compose restart. Paths are relative to the repository root.

camera_node:
  ros__parameters:
    source: picamera  # or a USB camera such as /dev/video0, a video file or a bag
    upside_down: false

tracker_node:
  ros__parameters:
    enabled: true
    policy: haar  # or yunet, an ONNX file, or a LeRobot checkpoint's folder
    detector: yunet  # for the policy yunet: Hugging Face's model, or an ONNX file
    command: track the face
    kp_pan: 3.0  # 1/s
    kp_tilt: 3.0
    deadband: 0.01  # rad
    max_velocity: 2.0  # rad/s
    max_frame_age: 0.5  # s
    min_neighbors: 4
    min_face_size: 30  # px
    min_score: 0.8

servo_node:
  ros__parameters:
    i2c_bus: 1
    i2c_address: 0x40
    pan:
      channel: 0
      min_deg: 0.0
      centre_deg: 90.0
      max_deg: 180.0
      direction: 1  # -1 if more degrees turn the camera to its right
      min_pulse_us: 500
      max_pulse_us: 2400
    tilt:
      channel: 1
      min_deg: 90.0
      centre_deg: 135.0
      max_deg: 180.0
      direction: 1  # -1 if more degrees turn the camera up
      min_pulse_us: 500
      max_pulse_us: 2400

sim_node:
  ros__parameters:
    seed: 0
    label: track  # the kind of scene: track, person_left, closest, absent and so on
    assets: builtin  # or an asset library's folder

oracle_node:
  ros__parameters:
    enabled: true
    slow: false
