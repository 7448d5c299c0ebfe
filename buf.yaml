version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # The stock autoscaler fixes every name in its contract.
  ignore_only:
    ENUM_VALUE_PREFIX: [proto/externalgrpc]
    ENUM_VALUE_UPPER_SNAKE_CASE: [proto/externalgrpc]
    ENUM_ZERO_VALUE_SUFFIX: [proto/externalgrpc]
    FIELD_LOWER_SNAKE_CASE: [proto/externalgrpc]
    PACKAGE_DIRECTORY_MATCH: [proto/externalgrpc]
    PACKAGE_VERSION_SUFFIX: [proto/externalgrpc]
    RPC_REQUEST_STANDARD_NAME: [proto/externalgrpc]
    RPC_RESPONSE_STANDARD_NAME: [proto/externalgrpc]
    SERVICE_SUFFIX: [proto/externalgrpc]
