package v1alpha1

// Condition types, as kstatus reads them. Reconciling and Stalled are present only while true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Reasons of a McpServer's conditions.
const (
	ReasonServing              = "Serving"
	ReasonScaledToZero         = "ScaledToZero"
	ReasonProgressing          = "Progressing"
	ReasonInvalidSpec          = "InvalidSpec"
	ReasonSnapshotTooLarge     = "SnapshotTooLarge"
	ReasonSnapshotRejected     = "SnapshotRejected"
	ReasonObjectConflict       = "ObjectConflict"
	ReasonApplyFailed          = "ApplyFailed"
	ReasonPathConflict         = "PathConflict"
	ReasonGatewayAPIMissing    = "GatewayAPIMissing"
	ReasonRouteNotAccepted     = "RouteNotAccepted"
	ReasonReferenceMissing     = "ReferenceMissing"
	ReasonDefaultTenantMissing = "DefaultTenantMissing"
	ReasonKeysDamaged          = "KeysDamaged"
	ReasonPodFailing           = "PodFailing"
	ReasonUpstreamFailed       = "UpstreamFailed"
	ReasonBucketFailed         = "BucketFailed"
)

// Reasons of a McpTenant's conditions.
const (
	ReasonActive        = "Active"
	ReasonSuspended     = "Suspended"
	ReasonUnused        = "Unused"
	ReasonDuplicateID   = "DuplicateID"
	ReasonValuesMissing = "ValuesMissing"
	ReasonNotServed     = "NotServed"
)

// Annotations that a user puts on a McpServer. Each new value is one request.
const (
	// RotateKeysAnnotation asks for a new sealing key. Sessions and links keep working.
	RotateKeysAnnotation = "evamcp.dev/rotate-keys"
	// RevokeKeysAnnotation replaces the whole key ring at once, which ends every session and link.
	RevokeKeysAnnotation = "evamcp.dev/revoke-keys"
)
