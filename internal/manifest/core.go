package manifest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func admitSecret(d *document) (metav1.Object, field.ErrorList) {
	secret := new(corev1.Secret)
	if errs := decodeCore(d, secret, "data", "stringData", "type"); len(errs) > 0 {
		return nil, errs
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
	return secret, checkSize(sizeOf(secret.Data))
}

func admitConfigMap(d *document) (metav1.Object, field.ErrorList) {
	configMap := new(corev1.ConfigMap)
	if errs := decodeCore(d, configMap, "binaryData", "data"); len(errs) > 0 {
		return nil, errs
	}
	errs := checkSize(sizeOf(configMap.Data) + sizeOf(configMap.BinaryData))
	for key := range configMap.BinaryData {
		if _, repeated := configMap.Data[key]; repeated {
			errs = append(errs, invalid("binaryData."+key, "this key is in data too; remove one"))
		}
	}
	return configMap, errs
}

// decodeCore reads a kind that holds one map of base64 and one of text. No error quotes a value.
func decodeCore(d *document, typed metav1.Object, encoded, plain string, others ...string) field.ErrorList {
	errs := checkMetadata(d)
	known := append([]string{"apiVersion", "kind", "metadata", "immutable", encoded, plain}, others...)
	for name := range d.Object {
		if !slices.Contains(known, name) {
			errs = append(errs, unknownAmong(name, known...))
		}
	}
	errs = slices.Concat(errs, checkEntries(d, encoded), checkEntries(d, plain))
	entries, _ := d.Object[encoded].(map[string]any)
	for key, value := range entries {
		text, _ := value.(string)
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			errs = append(errs, invalid(encoded+"."+key, "is not base64; put plain text under "+plain))
		}
	}
	if len(errs) == 0 && runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, typed) != nil {
		errs = append(errs, invalid("", "a field has the wrong type: immutable is true or false, and type is text"))
	}
	return errs
}

func checkEntries(d *document, name string) field.ErrorList {
	entries, isMap := d.Object[name].(map[string]any)
	if !isMap && d.Object[name] != nil {
		return field.ErrorList{invalid(name, "must hold key: value lines")}
	}
	errs := requireText(field.NewPath(name), entries)
	for key := range entries {
		if faults := validation.IsConfigMapKey(key); len(faults) > 0 {
			errs = append(errs, invalid(name+"."+key, strings.Join(faults, "; ")))
		}
	}
	return errs
}

func sizeOf[V string | []byte](entries map[string]V) (size int) {
	for _, value := range entries {
		size += len(value)
	}
	return size
}

func checkSize(size int) field.ErrorList {
	if size > corev1.MaxSecretSize {
		return field.ErrorList{invalid("data", fmt.Sprintf("holds %d bytes, and Kubernetes stores at most 1 MiB; split it", size))}
	}
	return nil
}
