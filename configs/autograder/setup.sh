#!/bin/sh
# Gradescope runs this once, as root, to build the autograder's image.
set -e
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends make
if [ -e /autograder/source/has-exercises ]; then
    apt-get install -y --no-install-recommends g++ util-linux
    id plab-student || useradd --system --no-create-home plab-student
fi
mkdir -p /autograder/perceptron-lab
cd /autograder/perceptron-lab
tar -xzf /autograder/source/source.tar.gz
make setup install
