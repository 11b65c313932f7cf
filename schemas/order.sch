<?xml version="1.0" encoding="UTF-8"?>
<!-- What order.xsd cannot say about an order. -->
<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <ns prefix="o" uri="urn:example:order"/>

  <pattern id="totals">
    <rule context="o:Order">
      <let name="lines" value="sum(o:Line/(xs:integer(o:Quantity) * xs:decimal(o:Price)))"/>
      <assert id="ORD-01" flag="fatal" test="xs:decimal(o:Total) = $lines" subject="o:Total">
        The total must be the sum of quantity times price over all lines.
      </assert>
    </rule>
  </pattern>

  <pattern id="deliveries">
    <rule context="o:Delivery">
      <assert id="ORD-02" flag="fatal" test="xs:date(@by) ge xs:date(../o:Issued)">
        Line <value-of select="@line"/> cannot be delivered before the order is issued.
      </assert>
    </rule>
  </pattern>

  <pattern id="quantities">
    <rule context="o:Line">
      <assert id="ORD-03" flag="warning" test="o:Quantity &lt;= 1000">
        The quantity of <value-of select="o:Sku"/> is unusually large.
      </assert>
    </rule>
  </pattern>
</schema>
