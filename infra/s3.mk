# A real S3 server for the tests of remote stores.
REAL_DEPS += .envs/s3/bin/weed

.envs/s3/bin/weed:
	micromamba create --quiet --yes --prefix $(abspath .envs/s3) --override-channels -c conda-forge seaweedfs
