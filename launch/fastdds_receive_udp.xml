<?xml version="1.0" encoding="UTF-8"?>
<!--
  The nodes load this unless you name a profile of your own. Shared memory belongs to the sender,
  and its default 512 KB hold less than one raw frame. A socket's buffer belongs to the receiver.
  So this offers senders only UDP, with as large a buffer as net.core.rmem_max allows.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_udp</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>16777216</receiveBufferSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>shared_memory_for_sending</transport_id>
      <type>SHM</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="receive_udp" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <userTransports>
        <transport_id>large_udp</transport_id>
        <transport_id>shared_memory_for_sending</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
