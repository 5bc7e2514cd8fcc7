apiVersion: v1
kind: Namespace
metadata: {name: e2e-backend}
---
apiVersion: v1
kind: Pod
metadata:
  name: erp
  namespace: e2e-backend
  labels: {app: erp}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: erp
      image: BACKEND_IMAGE
      volumeMounts: [{name: tmp, mountPath: /tmp}]
  volumes: [{name: tmp, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: erp, namespace: e2e-backend}
spec:
  selector: {app: erp}
  ports: [{port: 80, targetPort: 8080}]
---
# For the tests to hold and release calls.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: erp, namespace: e2e-backend}
spec:
  rules:
    - host: erp.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: erp, port: {number: 80}}
