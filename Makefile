# `make demo` and `make test` each set up .venv first. They use the ROS 2 that is sourced or,
# if there is none, ROS 2 as wheels (requirements/).

VENV ?= .venv
WHEELS ?= jazzy
PYTHON_VERSIONS ?= 3.12 3.11 3.13
TORCH ?= torch==2.14.1 torchvision==0.29.1
RUNTIME_TESTS ?= test/encoder test/tracking test/imitation test/recordings test/drawing test/nodes

ifdef ROS_DISTRO
PYTHON ?= python3
VENV_OPTIONS = --system-site-packages
PINS ?= $(if $(filter humble jazzy kilted,$(ROS_DISTRO)),"numpy<2")
else
PYTHON ?= $$(requirements/find_python.sh $(PYTHON_VERSIONS))
ROS_RUNTIME = -r requirements/$(WHEELS).txt
ROS_BUILD = -r requirements/$(WHEELS)-build.txt
endif

# The wheels set this inside their environment, and skip their set-up where it is inherited.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet
RECIPE = setup.py $(wildcard requirements/*.txt)

.PHONY: demo test lint test-runtime clean

demo: $(VENV)/.runtime
	$(BIN)/python -m ae2_ros.nodes.demo

test: lint
	$(BIN)/python -m pytest -ra

lint: $(VENV)/.training
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What runs on a robot, with no torch. .ci/run calls this for other versions.
test-runtime: $(VENV)/.testing
	$(BIN)/python -m pytest -ra -p no:cacheprovider $(RUNTIME_TESTS)

clean:
	rm -rf .venv .venv-* build demo.mp4

$(BIN)/python:
	python=$(PYTHON) && "$$python" -m venv $(VENV_OPTIONS) $(VENV)

$(VENV)/.runtime: $(RECIPE) | $(BIN)/python
	@echo "Installing ae2_ros into $(VENV); this takes a minute or two."
	$(INSTALL) --editable . $(PINS) $(ROS_RUNTIME)
	touch $@

# cv_bridge is the oracle of the image tests. Its own requirements would bring a second OpenCV.
$(VENV)/.testing: $(VENV)/.runtime
	$(INSTALL) --editable '.[test]' $(PINS) $(ROS_BUILD) -r requirements/test.txt
	$(INSTALL) --no-deps cv-bridge==1.13.0.post0
	$(BIN)/python requirements/relocate_ros_wheels.py
	touch $@

$(VENV)/.training: $(VENV)/.testing
	@echo "Installing the training stack into $(VENV); it is about 5 GB."
	$(INSTALL) --editable '.[train,studio,imitation,lint]' $(PINS) $(TORCH)
	touch $@
