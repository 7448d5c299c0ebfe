apiVersion: v2
name: outrigger
description: Node autoscaling for AWS, oVirt, bare metal and MachineSets
type: application
version: 0.1.0
# Sidecars are init containers that keep running.
kubeVersion: ">=1.29.0-0"
