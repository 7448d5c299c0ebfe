package report_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/outrigger-autoscaler/outrigger/core/report"
)

func TestOnlyTheClientPacesEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewSimpleClientset()
		reporter := report.New(client, nil, zap.NewNop())
		for i := range 100 {
			reporter.Evicted(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: types.UID(fmt.Sprint(i))}})
		}
		go reporter.Run(t.Context())
		synctest.Wait()
		assert.Len(t, client.Actions(), 100)
	})
}
