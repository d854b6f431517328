# Serves exported .fitd files under KServe; see docs/deployment.md.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: fitd
spec:
  supportedModelFormats:
    - name: fitd
      version: "1"
      autoSelect: true
  protocolVersions: [v2]
  containers:
    - name: kserve-container
      image: fitd:0.2.0 # replace with the name that you pushed it under
      args:
        - --models=/mnt/models
        - --model-name={{.Name}}
      env:
        - name: FITD_TOKEN
          valueFrom:
            secretKeyRef: {name: fitd-kserve, key: token}
      ports:
        - containerPort: 8080
      readinessProbe:
        httpGet: {path: /v2/health/ready, port: 8080}
      resources:
        requests: {cpu: 250m, memory: 256Mi}
        limits: {cpu: "1", memory: 1Gi}
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: bodies, mountPath: /tmp}
  volumes:
    - name: bodies
      emptyDir: {}
