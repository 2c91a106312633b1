#pragma once

#include "identity/issuer.h"

/// How the claims of a provider's token become a principal and its groups. Pure.
namespace carbon::identity {

/// Who a verified token of the issuer is. It is a service if it passes the issuer's `service_test`. Without one, it
/// must have the `service_claim`, and if providers put that claim in people's tokens too, also a provider's mark of a
/// client that acts for itself. Fails with unauthenticated if it names nobody, or does not list all its groups.
Result<Identity> identity_from(const Issuer& issuer, const json::Object& claims);

/// Fails if the `service_claim` is one that has the same value for all services.
Result<void> check_service_claim(const Issuer& issuer);

}  // namespace carbon::identity
