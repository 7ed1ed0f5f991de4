"""Long tasks on a simulated workbench, for trying the tracker and measuring it.

A person demonstrates a task to a tripod; a gripper does it under a wrist camera, at its own pace.
Motion is scripted, with no physics. Lengths are in metres, and z is up.
"""
