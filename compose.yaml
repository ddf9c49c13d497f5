# The robot's runtime. docs/robot.md explains it.
#
#   docker compose up                            the robot, on the Pi
#   docker compose run --rm check                the hardware check
#   docker compose run --rm fetch-yunet          downloads the model for `policy: yunet`
#   docker compose --profile record up           the robot, recording into bags/
#   BAG=NAME docker compose --profile replay up  the tracker on bags/NAME
#   docker compose --profile sim up              the tracker in the simulator, on any machine
#   docker compose --profile oracle up           the oracle in the simulator
#
# The profile "" applies only when no profile is named. So `--profile sim` does not start the hardware.
name: ocelot-robot

x-service: &service
  image: ocelot-robot
  pull_policy: never
  depends_on: [robot-image]
  init: true
  restart: unless-stopped
  logging: &logging
    driver: local # rotates, which spares the SD card

x-node: &node
  <<: *service
  extends: { file: infra/robot-networks.yaml, service: "${ROS_NETWORK:-loopback}" }
  entrypoint: [/ros_entrypoint.sh, python3, -m, ocelot.robot.network.launch]
  working_dir: /project
  environment: &environment
    ROBOT_PARAMS: robot/robot.yaml
    ROBOT_RIG: ${ROBOT_RIG:-} # a settings file with `rig:`; empty is params.yaml
    ROBOT_STATE: /state
    HF_HOME: &models /state/huggingface
    HF_HUB_OFFLINE: "1" # a node that waited for a download would not steer; see `fetch-yunet`
    ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
  volumes:
    - &project .:/project:ro
    - &state state:/state
    - &frames frames:/dev/shm

# All of /dev is mounted, so that devices can be replugged. The rules allow only I2C and video devices.
x-hardware: &hardware
  <<: *node
  volumes: [*project, *state, *frames, "/dev:/dev"]
  device_cgroup_rules: ["c 89:* rw", "c 81:* rw"]

x-simulation: &simulation
  <<: *node
  image: &sim-image ocelot-robot-sim-${SIM_ENGINE:-planar}
  depends_on: [robot-image, sim-image]
  environment: { <<: *environment, OCELOT_CACHE: /state/cache }

services:
  # These two only build, and start no container. Builds of one name can collide, so each image has one builder.
  # Every service depends on the first, so that after any `up` the emergency stop has nothing to build.
  robot-image: &builder
    image: ocelot-robot
    pull_policy: never
    build: &build { context: ., dockerfile: infra/robot.Dockerfile, target: robot }
    network_mode: none
    scale: 0

  sim-image:
    <<: *builder
    profiles: [sim, oracle]
    image: *sim-image
    build: { <<: *build, target: "${SIM_ENGINE:-planar}" }

  picamera:
    profiles: ["", robot, record, check]
    build: { context: ., dockerfile: infra/robot-picamera.Dockerfile }
    depends_on: [robot-image]
    init: true
    restart: unless-stopped
    network_mode: none
    privileged: true # libcamera reads the device tree, and its devices have no fixed numbers
    working_dir: /opt/ocelot
    command: python3 -m ocelot.robot.hardware.picamera
    environment: { ROBOT_STATE: /state }
    volumes: [*state, "/dev:/dev", "/run/udev:/run/udev:ro"]
    logging: *logging

  camera:
    <<: *hardware
    profiles: ["", robot, record]
    command: python3 -m ocelot.robot.nodes.camera

  servo:
    <<: *hardware
    profiles: ["", robot, record]
    command: python3 -m ocelot.robot.nodes.servo

  tracker:
    <<: *node
    profiles: ["", robot, record, replay, sim]
    command: python3 -m ocelot.robot.nodes.tracker

  visualizer:
    <<: *node
    command: python3 -m ocelot.robot.nodes.visualizer --ros-args -p enabled:=${VISUALIZE:-false}

  stream:
    <<: *node
    depends_on: [robot-image, relay]
    # Not port 8080: under ROS_NETWORK=lan this shares the host's network with `relay`.
    command: >-
      python3 -m ocelot.robot.network.relay inside 18080
      /opt/ros/jazzy/lib/web_video_server/web_video_server --ros-args -p address:=127.0.0.1 -p port:=18080

  # The stream's port on the host. It runs no ROS.
  relay:
    <<: *service
    network_mode: host
    entrypoint: [python3, -m, ocelot.robot.network.relay]
    command: [outside, "${STREAM_ADDRESS:-127.0.0.1}", "8080"]
    environment: { ROBOT_STATE: /state }
    volumes: [*state]

  check:
    <<: *hardware
    profiles: [check]
    restart: "no"
    depends_on: [robot-image, picamera]
    command: python3 -m ocelot.robot.hardware.check

  record:
    <<: *node
    profiles: [record]
    restart: "no"
    stop_signal: SIGINT
    stop_grace_period: 30s
    working_dir: /bags
    volumes: [*state, *frames, "./bags:/bags"]
    command: >-
      ros2 bag record --storage mcap --storage-preset-profile zstd_fast --disable-keyboard-controls
      --topics /camera/image_raw /cmd_vel /joint_states /tracking/face_roi

  replay:
    <<: *node
    profiles: [replay]
    restart: "no"
    # Not `ros2 bag play`, which needs a finished bag and passes compressed frames on as they are.
    command: [python3, -m, ocelot.robot.nodes.camera, --ros-args, -p, "source:=bags/${BAG:-}", -p, "upside_down:=false"]

  sim:
    <<: *simulation
    profiles: [sim, oracle]
    command: python3 -m ocelot.simulation.following.nodes sim --ros-args -p engine:=${SIM_ENGINE:-planar}

  oracle:
    <<: *simulation
    profiles: [oracle]
    command: python3 -m ocelot.simulation.following.nodes oracle

  # The nodes have no network, so this puts the model where they look. It runs no ROS.
  fetch-yunet:
    <<: *service
    profiles: [tools]
    restart: "no"
    network_mode: bridge
    entrypoint: [python3, -m, ocelot.robot.policies.yunet_model]
    command: []
    environment: { HF_HOME: *models, HF_ENDPOINT: null }
    volumes: [*state]

  # docker compose run --rm ros2 param set /tracker_node kp_pan 2.0
  ros2:
    <<: *node
    profiles: [tools]
    restart: "no"
    entrypoint: [/ros_entrypoint.sh, python3, -m, ocelot.robot.network.launch, ros2]
    command: topic list

volumes:
  state: # Unix sockets, locks, the emergency stop's latch and YuNet's model
  frames: # shared memory between the nodes, apart from the host's
    driver_opts: { type: tmpfs, device: tmpfs, o: size=256m }
