<!-- Gazebo's window: the room from behind the rig, and the camera's picture beside it. -->
<gui fullscreen="0">
  <plugin filename="MinimalScene" name="Room">
    <gz-gui>
      <property type="bool" key="showTitleBar">false</property>
      <property type="string" key="state">docked</property>
    </gz-gui>
    <engine>ogre2</engine>
    <scene>scene</scene>
    <ambient_light>1 1 1</ambient_light>
    <camera_pose>-0.5 -0.2 1.2 0 0.25 0.1</camera_pose>
  </plugin>
  <plugin filename="GzSceneManager" name="Scene manager">
    <gz-gui>
      <property type="bool" key="showTitleBar">false</property>
      <property type="string" key="state">floating</property>
      <property type="double" key="width">1</property>
      <property type="double" key="height">1</property>
    </gz-gui>
  </plugin>
  <plugin filename="InteractiveViewControl" name="View control">
    <gz-gui>
      <property type="bool" key="showTitleBar">false</property>
      <property type="string" key="state">floating</property>
      <property type="double" key="width">1</property>
      <property type="double" key="height">1</property>
    </gz-gui>
  </plugin>
  <plugin filename="ImageDisplay" name="Camera">
    <gz-gui>
      <title>Camera</title>
      <property type="string" key="state">docked</property>
    </gz-gui>
    <topic>/camera/image_raw</topic>
    <topic_picker>false</topic_picker>
  </plugin>
</gui>
