# One scenario in Gazebo's window, on the host's X server. After `make sim-build`:
#   XAUTHORITY=${XAUTHORITY:-~/.Xauthority} OWNER=$(id -u):$(id -g) docker compose -f infra/compose.gui.yaml run --rm gui
name: ocelot-gui
services:
  gui:
    image: ocelot-worker:latest
    pull_policy: never
    command: python -m ocelot.simulation.following.engines.gazebo.window ${EPISODE:+--episode $EPISODE} --seed ${SEED:-0}
    init: true
    network_mode: none
    # X's cookie is tied to the host's name.
    uts: host
    user: ${OWNER:?set OWNER to $$(id -u):$$(id -g)}
    environment:
      DISPLAY: ${DISPLAY:?run this on an X display}
      XAUTHORITY: /run/Xauthority
      HOME: /tmp
    volumes:
      - /tmp/.X11-unix:/tmp/.X11-unix:ro
      - ${XAUTHORITY:-/dev/null}:/run/Xauthority:ro
