package awssim

import "slices"

type image struct {
	id, name, architecture, platform, rootDevice string
	volumes                                      map[string]int
}

var images = []image{
	{"ami-linux", "amazon-eks-node-al2023-x86_64-standard-1.34", "x86_64", "", "/dev/xvda", map[string]int{"/dev/xvda": 20}},
	{"ami-arm", "amazon-eks-node-al2023-arm64-standard-1.34", "arm64", "", "/dev/xvda", map[string]int{"/dev/xvda": 20}},
	{"ami-windows", "Windows_Server-2022-English-Core-EKS_Optimized-1.34", "x86_64", "windows", "/dev/sda1", map[string]int{"/dev/sda1": 50}},
	{"ami-bottlerocket", "bottlerocket-aws-k8s-1.34-x86_64-v1.50.0", "x86_64", "", "/dev/xvda", map[string]int{"/dev/xvda": 2, "/dev/xvdb": 20}},
}

func imageByID(id string) (image, bool) {
	if n := slices.IndexFunc(images, func(i image) bool { return i.id == id }); n >= 0 {
		return images[n], true
	}
	return image{}, false
}

// describeImages fails for an unknown image that is named, but not for one in a filter.
func (s *Sim) describeImages(p params) (body, *refusal) {
	ids := p.list("ImageId")
	for _, id := range ids {
		if _, known := imageByID(id); !known {
			return nil, refuse("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", id)
		}
	}
	found, refused := narrow(images, func(i image) string { return i.id }, ids, p.ec2Filters(), "image-id")
	if refused != nil {
		return nil, refused
	}
	return func(d *document) { list(d, "imagesSet/item", found, d.image) }, nil
}

func (d *document) image(i image) {
	details := "Linux/UNIX"
	if i.platform == "windows" {
		details = "Windows"
	}
	d.text("imageId", i.id).text("name", i.name).text("imageState", "available").text("architecture", i.architecture)
	d.optional("platform", i.platform).text("platformDetails", details).text("virtualizationType", "hvm")
	d.text("rootDeviceType", "ebs").text("rootDeviceName", i.rootDevice).volumes("blockDeviceMapping/item", i.volumes)
}
