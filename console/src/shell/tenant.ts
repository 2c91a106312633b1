import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { createContext, use } from "react";

import type { Schemas } from "../api/client";
import { ApiError } from "../api/http";
import type { Iceberg } from "../api/iceberg";
import type { Reads } from "../api/reads";
import type { Links } from "../base/links";

export interface Me {
  client_id: string;
  manages_tenants: boolean;
}

/** The tenant whose views are shown, and the means to reach it. */
export interface InTenant {
  me: Me;
  tenant: Schemas["Tenant"];
  /** The placeholder of its routes. */
  path: { tenant: string };
  links: Links;
  reads: Reads;
  iceberg: Iceberg;
}

export const TenantContext = createContext<InTenant | null>(null);

export function useTenant(): InTenant {
  const found = use(TenantContext);
  if (!found) throw new Error("This view needs a tenant.");
  return found;
}

/** Whether Carbon's SQL applies policies in its scans here. Spark reads projections, as outside engines do. */
export function useScreens(): boolean {
  return useTenant().tenant.engine !== "spark";
}

/** An id does not say whether its table is a foreign one, so that is asked if Carbon has none of its own. */
export function useTableById(id: string): {
  own: UseQueryResult<Schemas["Table"]>;
  foreign: UseQueryResult<Schemas["ForeignDetails"]>;
} {
  const { reads } = useTenant();
  const own = useQuery(reads.table(id));
  const enabled = own.error instanceof ApiError && own.error.status === 404;
  return { own, foreign: useQuery({ ...reads.foreign({ table: id }), enabled }) };
}

/** For offering only what would work. The server decides. */
export function useMay(on: Schemas["On"]): (privilege: Schemas["Privilege"]) => boolean {
  const { data } = useQuery(useTenant().reads.ownPrivileges(on));
  return (privilege) => data?.includes(privilege) ?? false;
}
