"""rosbag2 (mcap, sqlite3) and ROS 1 bags, read without ROS."""
