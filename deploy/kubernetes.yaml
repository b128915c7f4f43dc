# Build deploy/Dockerfile, put its name under "image", and then:
#   kubectl create secret generic picket --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: picket
data:
  policy.yaml: |
    mode: enforce
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: picket
spec:
  replicas: 2
  selector:
    matchLabels: {app: picket}
  template:
    metadata:
      labels: {app: picket}
    spec:
      automountServiceAccountToken: false
      # A Service named picket would otherwise set PICKET_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: picket
          image: picket
          imagePullPolicy: IfNotPresent
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: PICKET_ALLOW_HOST
              value: picket,picket.$(NAMESPACE),picket.$(NAMESPACE).svc,picket.$(NAMESPACE).svc.cluster.local
            - name: PICKET_POLICY
              value: /policy/policy.yaml
            - name: PICKET_TOKEN
              valueFrom: {secretKeyRef: {name: picket, key: token}}
          ports:
            - {name: http, containerPort: 8737}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            tcpSocket: {port: http}
          lifecycle:
            # Keeps answering until the Service has stopped sending. Needs Kubernetes 1.30.
            preStop: {sleep: {seconds: 5}}
          resources:
            # No CPU limit: throttling would stall the mandatory checks with the encoder.
            requests: {cpu: "2", memory: 200Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: policy, mountPath: /policy, readOnly: true}
      volumes:
        # The journal ends with the pod. To keep it, run deploy/otelcol.yaml in a sidecar on this volume.
        - {name: state, emptyDir: {}}
        - {name: policy, configMap: {name: picket}}
---
apiVersion: v1
kind: Service
metadata:
  name: picket
spec:
  selector: {app: picket}
  ports:
    - {name: http, port: 8737, targetPort: http}
