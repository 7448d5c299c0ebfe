package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
)

func TestOnlyKnownReadsAreOpenToReaders(t *testing.T) {
	server, _ := newGRPCServer(Options{Log: zap.NewNop()}, nil, newMetrics().calls, nil)
	defer server.Stop()
	var writes []string
	for service, info := range server.GetServiceInfo() {
		for _, method := range info.Methods {
			if isWrite("/" + service + "/" + method.Name) {
				writes = append(writes, method.Name)
			}
		}
	}
	assert.ElementsMatch(t, []string{"NodeGroupIncreaseSize", "NodeGroupDecreaseTargetSize", "NodeGroupDeleteNodes", "Resize"}, writes)
	assert.True(t, isWrite("/outrigger.v1.ProviderService/AddedLater"))
}
