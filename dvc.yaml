stages:
  collect:
    cmd: PATH="$PATH:.venv/bin" ocelot collect --config params.yaml --output dataset
    deps:
      - ocelot_data
      - robot
      - simulation
    params:
      - params.yaml:
    outs:
      - dataset:
          persist: true # or DVC deletes it before each run, recorded or not
    metrics:
      - dataset-metrics.json:
          cache: false

plots:
  - dataset-histograms:
      x: value
      y: percent
      x_label: action
      y_label: "% of frames"
