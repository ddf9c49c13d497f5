# The deployments that `ocelot serve` registers. A run without an `output` gets a new folder under datasets/.
name: ocelot

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  pool: &pool
    name: ocelot
    job_variables:
      working_dir: "{{ $PWD }}"

deployments:
  - name: gazebo
    description: Gazebo Harmonic, with a Docker container for each worker.
    entrypoint: ocelot.flows.collect.collect_dataset
    parameters: { engine: gazebo, runner: docker }
    work_pool: *pool

  - name: planar
    description: The built-in renderer, with a process for each worker.
    entrypoint: ocelot.flows.collect.collect_dataset
    work_pool: *pool

  - name: production
    description: 50,000 episodes stored as JPEG.
    entrypoint: ocelot.flows.collect.collect_dataset
    parameters: { episodes: 50000, frames: jpeg }
    work_pool: *pool

  - name: nightly
    description: Adds 1,000 episodes to datasets/nightly, and commits the version. Give it a schedule.
    entrypoint: ocelot.flows.collect.collect_dataset
    parameters: { grow: 1000, output: datasets/nightly, frames: jpeg, commit: true }
    concurrency_limit: 1
    work_pool: *pool

  - name: evaluate
    description: A policy's closed-loop error on held-out scenes.
    entrypoint: ocelot.flows.evaluate.evaluate_policy
    work_pool: *pool

  - name: pick-place
    description: A Franka arm on MuJoCo, with a Docker container for each worker.
    entrypoint: ocelot.flows.collect.collect_pick_place
    parameters: { runner: docker }
    work_pool: *pool

  - name: evaluate-pick-place
    description: An arm policy's success rate on held-out scenes.
    entrypoint: ocelot.flows.evaluate.evaluate_pick_place
    work_pool: *pool
