# Copy this, change what you need, and pass it as params_file:=FILE. The values are the defaults.
# `/**/` matches any namespace. `ros2 param describe /ae2/tracker NAME` explains each one.
/**/tracker:
  ros__parameters:
    model: ""
    device: auto
    threads: 0
    autostart: true
    reliability: auto
    frame_timeout: 0.7
