<?xml version="1.0"?>
<package format="3">
  <name>ae2_ros</name>
  <version>0.1.0</version>
  <description>Tell a robot, from its own camera, where it is in a demonstrated task.</description>
  <maintainer email="maintainers@example.invalid">ae2_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries come from pip (setup.py). ae2_msgs is optional, so it is not listed:
       rosdep would look for it in vain, since it does not search inside a package. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
