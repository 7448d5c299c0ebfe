package awssim

func (s *Sim) setDesiredCapacity(p params) (body, *refusal) {
	g, refused := s.requestedGroup(p.Get("AutoScalingGroupName"))
	if refused != nil {
		return nil, refused
	}
	desired := p.number("DesiredCapacity", -1)
	switch {
	case g.Status != "":
		return nil, invalid("AutoScalingGroup %s is pending delete.", g.Name)
	case desired > g.Max:
		return nil, invalid("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", desired, g.Max)
	case desired < g.Min:
		return nil, invalid("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", desired, g.Min)
	}
	g.Desired = desired
	s.settle(g, s.now)
	return nil, nil
}

// terminateInstances has no idempotency: a replay for an instance that is still
// terminating lowers the desired capacity again. While Terminate is suspended
// the call is accepted and the instances stay until it is resumed.
func (s *Sim) terminateInstances(p params) (body, *refusal) {
	g, victims, refused := s.requestedVictims(p)
	if refused != nil {
		return nil, refused
	}
	if p.Get("ShouldDecrementDesiredCapacity") == "true" {
		desired := g.Desired
		for _, i := range victims {
			desired -= i.weight
		}
		if desired < g.Min {
			return nil, invalid("Currently, desiredSize equals minSize (%d). Terminating instance without replacement will violate "+
				"group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.", g.Min)
		}
		g.Desired = desired
	}
	var begun []activity
	for _, i := range victims {
		i.doomed = !i.leaving()
		begun = append(begun, s.reported(activity{
			serial: s.nextSerial(), group: g.Name, description: "Terminating EC2 instance: " + i.ID, status: "InProgress", start: s.now,
		}))
	}
	s.settle(g, s.now)
	if p.Has("InstanceId") {
		return func(d *document) { d.in("Activity", func() { d.activity(begun[0]) }) }, nil
	}
	return func(d *document) { list(d, "Activities/member", begun, d.activity) }, nil
}

func (s *Sim) requestedVictims(p params) (*group, []*instance, *refusal) {
	const unknown = "Instance Id not found - No managed instance found for instance ID: %s"
	ids := p.list("InstanceIds.member")
	if id := p.Get("InstanceId"); p.Has("InstanceId") && len(ids) == 0 {
		g := s.groupOf(id)
		if g == nil {
			return nil, nil, invalid(unknown, id)
		}
		return g, []*instance{g.instance(id)}, nil
	}
	if p.Has("InstanceId") || len(ids) == 0 || len(ids) > 100 || !p.Has("AutoScalingGroupName") {
		return nil, nil, invalid("Specify either InstanceId, or AutoScalingGroupName and 1 to 100 InstanceIds.")
	}
	return s.requestedMembers(p, unknown)
}

// requestedMembers resolves a group and its InstanceIds, all of them or none.
func (s *Sim) requestedMembers(p params, unknownFormat string) (*group, []*instance, *refusal) {
	g, refused := s.requestedGroup(p.Get("AutoScalingGroupName"))
	if refused != nil {
		return nil, nil, refused
	}
	var members []*instance
	for _, id := range p.list("InstanceIds.member") {
		i := g.instance(id)
		if i == nil {
			return nil, nil, invalid(unknownFormat, id)
		}
		members = append(members, i)
	}
	return g, members, nil
}

func (s *Sim) setInstanceProtection(p params) (body, *refusal) {
	g, members, refused := s.requestedMembers(p, "The instance %s is not part of the Auto Scaling group.")
	if refused != nil {
		return nil, refused
	}
	if len(members) == 0 || len(members) > 50 {
		return nil, invalid("The number of instance ids that may be passed in is limited to between 1 and 50")
	}
	for _, i := range members {
		if i.State != inService && !i.standby() {
			return nil, invalid("The instance %s is not in InService or EnteringStandby or Standby.", i.ID)
		}
	}
	for _, i := range members {
		i.Protected = p.Get("ProtectedFromScaleIn") == "true"
	}
	s.settle(g, s.now)
	return func(*document) {}, nil
}
