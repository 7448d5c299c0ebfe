//go:build e2e || bench

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

// Container is a container of the release, running as a process.
type Container struct {
	*Process
	// Root holds its mounts. Metrics is the address of its metrics and probes.
	Root, Metrics string

	grpc string
}

// Run does a kubelet's job for one container of a Deployment, and waits for its probes. It has the rendered
// command, arguments, mounts and service account. Only paths and addresses are changed, and the arguments added.
func (r *Release) Run(deployment, name string, args ...string) *Container {
	r.t.Helper()
	c, spec := r.Launch(deployment, name, args...)
	for _, probe := range []*corev1.Probe{spec.StartupProbe, spec.LivenessProbe, spec.ReadinessProbe} {
		if probe != nil {
			c.WaitUntil(pollInterval, func() error {
				_, err := Get("http://" + r.listener(deployment, probe.HTTPGet.Port.IntVal) + probe.HTTPGet.Path)
				return err
			})
		}
	}
	return c
}

// Launch is Run without the wait.
func (r *Release) Launch(deployment, name string, args ...string) (*Container, corev1.Container) {
	r.t.Helper()
	ctx, pod := r.t.Context(), r.pod(deployment)
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	spec := containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })]
	c := &Container{Root: r.t.TempDir(), Metrics: r.listener(deployment, spec.Ports[0].ContainerPort)}
	for _, mount := range spec.VolumeMounts {
		require.Empty(r.t, mount.SubPath, "it would not follow its Secret")
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		secret, err := r.CoreV1().Secrets(ReleaseName).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		require.NoError(r.t, err)
		require.NoError(r.t, os.MkdirAll(filepath.Join(c.Root, mount.MountPath), 0o700))
		for file, text := range secret.Data {
			require.NoError(r.t, os.WriteFile(filepath.Join(c.Root, mount.MountPath, file), []byte(r.local(deployment, c.Root, string(text))), 0o600))
		}
	}
	token, err := r.CoreV1().ServiceAccounts(ReleaseName).CreateToken(ctx, pod.Spec.ServiceAccountName, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(r.t, err)

	line := slices.Concat(spec.Command[1:], spec.Args)
	for i := range line {
		line[i] = r.local(deployment, c.Root, line[i])
		if address, is := strings.CutPrefix(line[i], "--address="); is {
			c.grpc = address
		}
	}
	program := Binary(r.t, spec.Command[0])
	if spec.Command[0] == "/cluster-autoscaler" {
		program = NeedStockAutoscaler(r.t)
	}
	command := Command(r.t, program, slices.Concat(line, args, []string{"--kubeconfig=" + r.KubeconfigFor(token.Status.Token)})...)
	command.Env = append(command.Env, r.Env...)
	c.Process = Start(r.t, command)
	return c, spec
}

// Dial gives a client of a provider's container.
func (c *Container) Dial(security credentials.TransportCredentials) *Provider {
	connection, err := grpc.NewClient(c.grpc, grpc.WithTransportCredentials(security))
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = connection.Close() })
	return &Provider{
		Process: c.Process, Address: c.grpc,
		CloudProviderClient: pb.NewCloudProviderClient(connection), ProviderServiceClient: outriggerpb.NewProviderServiceClient(connection),
	}
}

// pod is a Deployment's pod as the API server admits it. Pod Security refuses only pods, not their Deployments.
func (r *Release) pod(deployment string) *corev1.Pod {
	found, err := r.AppsV1().Deployments(ReleaseName).Get(r.t.Context(), deployment, metav1.GetOptions{})
	require.NoError(r.t, err)
	pod := &corev1.Pod{ObjectMeta: found.Spec.Template.ObjectMeta, Spec: found.Spec.Template.Spec}
	pod.Name = deployment
	pod, err = r.CoreV1().Pods(ReleaseName).Create(r.t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	require.NoError(r.t, err)
	return pod
}

func (r *Release) listener(deployment string, port int32) string {
	key := fmt.Sprint(deployment, ":", port)
	if r.listeners[key] == "" {
		r.listeners[key] = FreeAddress(r.t)
	}
	return r.listeners[key]
}

var addressSetting = regexp.MustCompile(`(address[=:] ?)([-.a-z0-9]*):(\d+)`)

// local moves the paths in an argument or a file under root, and its addresses to loopback.
func (r *Release) local(deployment, root, text string) string {
	text = r.Hosts.Replace(strings.ReplaceAll(text, "/etc/outrigger/", root+"/etc/outrigger/"))
	require.NotContains(r.t, text, "example.com", "a test calls only its own simulators")
	return addressSetting.ReplaceAllStringFunc(text, func(setting string) string {
		parts := addressSetting.FindStringSubmatch(setting)
		var port int32
		_, err := fmt.Sscan(parts[3], &port)
		require.NoError(r.t, err)
		if service, is := strings.CutSuffix(parts[2], "."+ReleaseName+".svc"); is {
			require.Contains(r.t, r.certifiedHosts, parts[2])
			return parts[1] + "localhost:" + Port(r.behind(service, port))
		}
		return parts[1] + r.listener(deployment, port)
	})
}

// behind follows a Service's port to the Deployment of the same name.
func (r *Release) behind(name string, port int32) string {
	service, err := r.CoreV1().Services(ReleaseName).Get(r.t.Context(), name, metav1.GetOptions{})
	require.NoError(r.t, err)
	pod, offered := r.pod(name), service.Spec.Ports[0]
	require.True(r.t, labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)))
	require.Equal(r.t, port, offered.Port)
	ports := pod.Spec.Containers[0].Ports
	return r.listener(name, ports[slices.IndexFunc(ports, func(p corev1.ContainerPort) bool { return p.Name == offered.TargetPort.StrVal })].ContainerPort)
}
