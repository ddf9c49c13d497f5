<?xml version="1.0"?>
<!-- The default rig. The `rig:` setting changes its figures, or names another file.
     Both axes pass through the optical centre, so the camera turns and never travels. -->
<robot name="ocelot">
  <material name="stand"><color rgba="0.25 0.25 0.27 1"/></material>
  <material name="servo"><color rgba="0.1 0.25 0.8 1"/></material>
  <material name="board"><color rgba="0.05 0.45 0.15 1"/></material>

  <link name="world"/>
  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="base_link"/>
  </joint>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.475"/>
      <mass value="1.0"/>
      <inertia ixx="7.53e-02" iyy="7.53e-02" izz="1.50e-04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.475"/>
      <geometry><box size="0.03 0.03 0.95"/></geometry>
      <material name="stand"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.475"/>
      <geometry><box size="0.03 0.03 0.95"/></geometry>
    </collision>
  </link>

  <joint name="pan_joint" type="revolute">
    <parent link="base_link"/>
    <child link="pan_link"/>
    <origin xyz="0 0 1.0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.5707963267948966" upper="1.5707963267948966" effort="0.18" velocity="6.0"/>
  </joint>

  <link name="pan_link">
    <inertial>
      <origin xyz="-0.008 0 -0.035"/>
      <mass value="0.02"/>
      <inertia ixx="3.00e-06" iyy="2.38e-06" izz="2.38e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.008 0 -0.035"/>
      <geometry><box size="0.023 0.03 0.03"/></geometry>
      <material name="servo"/>
    </visual>
    <collision>
      <origin xyz="-0.008 0 -0.035"/>
      <geometry><box size="0.023 0.03 0.03"/></geometry>
    </collision>
  </link>

  <joint name="tilt_joint" type="revolute">
    <parent link="pan_link"/>
    <child link="camera_link"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.7853981633974483" upper="0.7853981633974483" effort="0.18" velocity="6.0"/>
  </joint>

  <link name="camera_link">
    <inertial>
      <origin xyz="-0.005 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1.00e-06" iyy="5.48e-07" izz="5.88e-07" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.005 0 0"/>
      <geometry><box size="0.009 0.025 0.024"/></geometry>
      <material name="board"/>
    </visual>
    <collision>
      <origin xyz="-0.005 0 0"/>
      <geometry><box size="0.009 0.025 0.024"/></geometry>
    </collision>
  </link>

  <gazebo reference="camera_link">
    <sensor name="camera" type="camera">
      <update_rate>15</update_rate>
      <topic>camera/image_raw</topic>
      <camera>
        <horizontal_fov>1.085594794740473</horizontal_fov>
        <image>
          <width>640</width>
          <height>480</height>
          <format>R8G8B8</format>
        </image>
        <clip>
          <near>0.1</near>
          <far>100</far>
        </clip>
      </camera>
    </sensor>
  </gazebo>

  <ros2_control name="pan_tilt" type="system">
    <hardware>
      <plugin>gz_ros2_control/GazeboSimSystem</plugin>
    </hardware>
    <joint name="pan_joint">
      <command_interface name="velocity"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
    <joint name="tilt_joint">
      <command_interface name="velocity"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
  </ros2_control>
</robot>
