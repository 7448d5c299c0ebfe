package awssim

import (
	"slices"
	"strings"
	"time"
)

// AssumedRoles lists the role of every successful AssumeRole call, in order.
func (s *Sim) AssumedRoles() []string {
	defer s.lock()()
	return slices.Clone(s.assumedRoles)
}

func (s *Sim) assumeRole(p params) (body, *refusal) {
	role := p.Get("RoleArn")
	if !strings.HasPrefix(role, "arn:") {
		return nil, invalid("%s is invalid", role)
	}
	s.assumedRoles = append(s.assumedRoles, role)
	expiry := s.now.Add(s.skew + time.Duration(p.number("DurationSeconds", 3600))*time.Second)
	return func(d *document) {
		d.in("Credentials", func() {
			d.text("AccessKeyId", "assumed").text("SecretAccessKey", "assumed").text("SessionToken", "assumed").time("Expiration", expiry)
		})
		d.in("AssumedRoleUser", func() { d.text("Arn", role).text("AssumedRoleId", "AROA:"+p.Get("RoleSessionName")) })
	}, nil
}
