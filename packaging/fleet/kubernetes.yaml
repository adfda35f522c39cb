# Turns a failed card into the node condition AcceleratorFailed. accelward itself is installed on
# the host; these pods run a node-problem-detector of their own, which reads its answer from
# one folder. See docs/kubernetes.md.
#
#   kubectl apply -f kubernetes.yaml
#   kubectl label node NODE accelward=enabled
apiVersion: v1
kind: ServiceAccount
metadata:
  name: accelward-npd
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: accelward-npd
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: accelward-npd
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: accelward-npd
subjects:
  - kind: ServiceAccount
    name: accelward-npd
    namespace: kube-system
---
# The default reason stands for Unknown too, so it does not claim health.
apiVersion: v1
kind: ConfigMap
metadata:
  name: accelward-npd
  namespace: kube-system
data:
  accelward.json: |
    {
      "plugin": "custom",
      "source": "accelward",
      "metricsReporting": false,
      "pluginConfig": {
        "invoke_interval": "10s",
        "timeout": "8s",
        "max_output_length": 80,
        "concurrency": 1,
        "enable_message_change_based_condition_update": true,
        "skip_initial_status": true
      },
      "conditions": [
        {
          "type": "AcceleratorFailed",
          "reason": "NoFailureReported",
          "message": "every card is ok"
        }
      ],
      "rules": [
        {
          "type": "permanent",
          "condition": "AcceleratorFailed",
          "reason": "CardFailed",
          "path": "/bin/sh",
          "args": ["/config/check", "/accelward/npd", "/sys/kernel/accelward"],
          "timeout": "8s"
        }
      ]
    }
  # The file has an exit status and a line, and the daemon touches it each second. Without the
  # daemon, bad news stands, and the module still tells of a card that has failed since.
  check: |
    status=2 line='the daemon is not running'
    [ -r "$1" ] && read -r status line <"$1"
    if [ "$status" != 1 ] && [ -z "$(find "$1" -newermt '-10 seconds' 2>/dev/null)" ]; then
      status=2 line='the daemon is not running'
    fi
    for card in "$2"/cards/*/; do
      [ "$status" != 1 ] && read -r state 2>/dev/null <"${card}state" || continue
      case $state in
      failed | lost) status=1 line="$(basename "$card") $state" ;;
      esac
    done
    printf '%s\n' "$line"
    exit "$status"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: accelward-npd
  namespace: kube-system
  labels:
    app.kubernetes.io/name: accelward-npd
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: accelward-npd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: accelward-npd
    spec:
      serviceAccountName: accelward-npd
      priorityClassName: system-node-critical
      nodeSelector:
        accelward: enabled
      # It must stay on a node that was tainted for this very condition, to take it back.
      tolerations:
        - operator: Exists
      containers:
        - name: node-problem-detector
          image: registry.k8s.io/node-problem-detector/node-problem-detector:v0.8.19
          command:
            - /node-problem-detector
            - --logtostderr
            - --config.custom-plugin-monitor=/config/accelward.json
            - --port=0
            - --prometheus-port=0
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests: {cpu: 10m, memory: 40Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: status, mountPath: /accelward, readOnly: true}
      volumes:
        - name: config
          configMap: {name: accelward-npd}
        - name: status
          hostPath: {path: /run/accelward/check, type: DirectoryOrCreate}
