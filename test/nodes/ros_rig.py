"""A test's end of the wire: cameras, listeners and clients, and the processes under test."""

import signal
import subprocess
import time
from collections import defaultdict
from contextlib import suppress

import rclpy
from ae2_msgs.msg import Estimate
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from ros_images import raw_image, stamped
from sensor_msgs.msg import Image
from std_msgs.msg import Float32, String
from std_srvs.srv import Trigger

PATIENCE = 90.0  # seconds; only a failing test waits this long
PLAIN_TOPICS = ("fault", "phase", "progress", "state")
EPOCH = 1000.0  # the stamp of a run's first frame


class Process:
    def __init__(self, command, environment, log_file):
        self._log_file = log_file
        with log_file.open("wb") as log:
            self.popen = subprocess.Popen(
                command, cwd=log_file.parent, env=environment, stdout=log, stderr=log
            )

    @property
    def log(self):
        return self._log_file.read_text()

    def wait(self):
        return self.popen.wait(PATIENCE)

    def close(self):
        self.popen.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(20)
        self.popen.kill()


class Rig:
    """`heard[topic]` lists the messages that have arrived; they arrive only within `until`."""

    def __init__(self, namespace, workspace, model, folder):
        self.namespace, self.workspace, self.model, self.folder = (
            namespace,
            workspace,
            model,
            folder,
        )
        self.node = rclpy.create_node("rig", namespace=namespace, start_parameter_services=False)
        self.heard = defaultdict(list)
        self.tracker = self.camera = None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._processes, self._cameras, self._clients = [], [], {}
        self._sent = 0
        for topic in PLAIN_TOPICS:
            self.listen(Float32 if topic == "progress" else String, topic)
        self.listen(Estimate, "estimate")
        self.listen(DiagnosticArray, "/diagnostics")

    def close(self):
        for process in self._processes:
            process.close()
        self._executor.shutdown()
        self.node.destroy_node()

    def run(self, *command):
        log_file = self.folder / f"{len(self._processes)}.log"
        self._processes.append(Process(command, self.workspace.environment(), log_file))
        return self._processes[-1]

    def start(self, name, *ros_arguments, **parameters):
        if self.namespace != "/ae2":
            ros_arguments += ("-r", f"__ns:={self.namespace}")
        for key, value in parameters.items():
            ros_arguments += ("-p", f"{key}:={value}")
        return self.run(self.workspace.executable(name), "--ros-args", *ros_arguments)

    def start_tracker(self, *ros_arguments, **parameters):
        """Start the tracker, and wait until it is heard."""
        self.tracker = self.start("tracker", *ros_arguments, **{"model": self.model, **parameters})
        self.until(lambda: all(self.heard[topic] for topic in PLAIN_TOPICS))
        if len(self.workspace.prefixes) > 1:
            self.until(lambda: self.heard["estimate"])
        return self.tracker

    def listen(self, kind, topic):
        return self.node.create_subscription(
            kind, topic, lambda message: self.heard[topic].append(message), 1000
        )

    def values(self, topic):
        return [message.data for message in self.heard[topic]]

    def until(self, condition, meanwhile=None):
        """Spin until `condition()` holds, calling `meanwhile` 20 times a second."""
        deadline, due = time.monotonic() + PATIENCE, 0.0
        while not (result := condition()):
            assert time.monotonic() < deadline, "\n".join(p.log for p in self._processes)
            if meanwhile and time.monotonic() >= due:
                meanwhile()
                due = time.monotonic() + 0.05
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def result(self, future, meanwhile=None):
        self.until(future.done, meanwhile)
        return future.result()

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.until(self._clients[service].service_is_ready)
        return self.result(self._clients[service].call_async(kind.Request(**fields)))

    def reset(self):
        """Start a new attempt, and forget what was heard before it."""
        self.heard.clear()
        assert self.call(Trigger, "reset").success
        self.until(self.is_waiting)
        self.heard.clear()

    def is_waiting(self):
        estimates = self.heard["estimate"][-1:]
        return self.values("state")[-1:] == ["waiting"] and estimates and not estimates[0].state

    def diagnostics(self, condition=lambda _: True, meanwhile=None):
        """The tracker's next status that meets `condition`, as a dict."""
        self.heard["/diagnostics"].clear()

        def find():
            while self.heard["/diagnostics"]:
                status = self.heard["/diagnostics"].pop(0).status[0]
                found = {pair.key: pair.value for pair in status.values}
                found.update(message=status.message, ok=status.level == status.OK)
                if status.name == f"{self.namespace}/tracker" and condition(found):
                    return found
            return None

        return self.until(find, meanwhile)

    def add_camera(self, kind=Image, topic="image", reliable=True, wait=True):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self.camera = self.node.create_publisher(
            kind, topic, QoSProfile(depth=50, reliability=policy)
        )
        self._cameras.append(self.camera)

        def subscribers_have_adapted():
            subscribers = self.node.get_subscriptions_info_by_topic(self.camera.topic_name)
            policies = {info.qos_profile.reliability for info in subscribers}
            return policies == {policy} and self.camera.get_subscription_count()

        if wait:
            self.until(subscribers_have_adapted)
        return self.camera

    def remove_cameras(self):
        while self._cameras:
            self.node.destroy_publisher(self._cameras.pop())

    def answer(self, message, seconds, repeat=False):
        """Publish one frame and return the estimate made from it. `repeat` until there is one."""
        self._sent += 1
        stamped(message, seconds).header.frame_id = name = f"frame {self._sent}"
        self.camera.publish(message)
        return self.until(
            lambda: next(
                (e for e in self.heard["estimate"][::-1] if e.header.frame_id == name), None
            ),
            (lambda: self.camera.publish(message)) if repeat else None,
        )

    def play(self, frames, epoch=EPOCH):
        """The estimates for (rgb, stamp) pairs, each sent when the last is answered."""
        return [self.answer(raw_image(rgb), epoch + stamp) for rgb, stamp in frames]
