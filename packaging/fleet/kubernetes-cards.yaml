# The account with which hosts take single cards out of service. It starts no pod.
# See docs/kubernetes.md.
#
#   kubectl apply -f kubernetes-cards.yaml
#   kubectl -n accelward get secret accelward -o json |
#     ssh HOST sudo accelwardctl enable kubernetes https://API-SERVER:6443
apiVersion: v1
kind: Namespace
metadata:
  name: accelward
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: accelward
  namespace: accelward
automountServiceAccountToken: false
---
# This token does not expire, so a host can take a taint back however long it was off.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: accelward
  namespace: accelward
  annotations:
    kubernetes.io/service-account.name: accelward
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: accelward-cards
rules:
  - apiGroups: [resource.k8s.io]
    resources: [devicetaintrules]
    verbs: [list, create, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list]
  # For the uid in a rule's owner reference.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: accelward-cards
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: accelward-cards
subjects:
  - kind: ServiceAccount
    name: accelward
    namespace: accelward
---
# ClusterD reads public faults from every namespace, so ours stay in our own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: public-faults
  namespace: accelward
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: public-faults
  namespace: accelward
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: public-faults
subjects:
  - kind: ServiceAccount
    name: accelward
    namespace: accelward
---
# Before Kubernetes 1.30, kubectl rejects these last two and applies the rest. Such a cluster has no
# DeviceTaintRule for them to guard.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: accelward-cards
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [resource.k8s.io]
        apiVersions: ["*"]
        resources: [devicetaintrules]
        operations: [CREATE, DELETE]
  matchConditions:
    - name: our-account
      expression: request.userInfo.username == 'system:serviceaccount:accelward:accelward'
  variables:
    - name: rule
      expression: "request.operation == 'DELETE' ? oldObject : object"
  validations:
    - expression: variables.rule.metadata.?labels['accelward.io/node'].orValue('') != ''
      message: accelward may only touch a rule that has the label accelward.io/node
    - expression: >-
        request.operation == 'DELETE' || ['driver', 'pool', 'device'].all(part,
        object.spec.?deviceSelector[?part].orValue('') != '')
      message: accelward must name the driver, the pool and the device
    - expression: >-
        request.operation == 'DELETE' || object.spec.taint.key == 'accelward.io/out-of-service'
      message: accelward may only set the taint accelward.io/out-of-service
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: accelward-cards
spec:
  policyName: accelward-cards
  validationActions: [Deny]
