"""Scripts for Gazebo's own Python. They import one another by bare name, and nothing else of ours."""
