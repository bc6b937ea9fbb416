# The study on Kubernetes, with KubeRay 1.6 or newer. It starts a cluster, runs, and removes it:
#   envsubst '$BUCKET $IMAGE $TAG' < infra/rayjob.yaml | kubectl apply -f -
# IMAGE is the repository to which the Dockerfile's two images were pushed. TAG is new for each
# build, since a node never pulls a tag that it has. docs/aws.md says how the pods reach the bucket.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vcray-head # KubeRay lets this one scale the cluster.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vcray-worker
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: vcray-study
spec:
  entrypoint: >-
    python -m vcray study s3://$BUCKET/coco -o s3://$BUCKET/study --settings /app/jobs/study.yaml
    --device gpu
  runtimeEnvYAML: |
    env_vars:
      PYTHONUNBUFFERED: "1"
      RAY_JOB_STOP_SIGNAL: SIGINT
      HF_HUB_DISABLE_PROGRESS_BARS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
  backoffLimit: 1 # If the head is lost, a new cluster goes on from what is in the bucket.
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token # KubeRay makes the token, and keeps it in a Secret.
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 120
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          serviceAccountName: vcray-head
          restartPolicy: Never
          nodeSelector: &amd64 { kubernetes.io/arch: amd64 } # As the images are.
          containers:
            - name: ray-head
              image: $IMAGE:$TAG-cpu
              securityContext: &unprivileged
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              resources:
                requests: { cpu: "3", memory: 13Gi }
                limits: { memory: 13Gi }
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 50
        rayStartParams:
          num-cpus: "15" # Kubernetes keeps a part of a 16-core node for itself.
        template:
          spec:
            serviceAccountName: vcray-worker
            restartPolicy: Never
            nodeSelector: *amd64
            containers:
              - name: ray-worker
                image: $IMAGE:$TAG-cpu
                securityContext: *unprivileged
                resources:
                  requests: { cpu: "15", memory: 24Gi }
                  limits: { memory: 24Gi }
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          num-cpus: "0" # So that scoring neither starts these nor runs on them.
          num-gpus: "1"
        template:
          spec:
            serviceAccountName: vcray-worker
            restartPolicy: Never
            nodeSelector: *amd64
            tolerations:
              - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
            containers:
              - name: ray-worker
                image: $IMAGE:$TAG-gpu
                securityContext: *unprivileged
                resources:
                  requests: { cpu: "7", memory: 24Gi }
                  limits: { memory: 24Gi, nvidia.com/gpu: "1" }
