import { useQuery } from "@tanstack/react-query";
import {
  Bookmark,
  CalendarClock,
  EyeOff,
  History,
  KeyRound,
  ListChecks,
  ScrollText,
  ShieldCheck,
  SquareTerminal,
  User,
  Users,
  Workflow,
} from "lucide-react";
import { lazy, type ReactNode } from "react";
import { Navigate, Route, Routes } from "react-router";

import { Connect } from "../explorer/Connect";
import { Explorer } from "../explorer/Explorer";
import { Search } from "../explorer/Search";
import { SpacePage, TenantPage } from "../explorer/spaces";
import { Trash } from "../explorer/Trash";
import { Connections } from "../foreign/Connections";
import { ForeignPage } from "../foreign/ForeignPage";
import { Audit } from "../govern/Audit";
import { Groups, Roles } from "../govern/containers";
import { Grants } from "../govern/Grants";
import { Jobs } from "../govern/Jobs";
import { Principals } from "../govern/Principals";
import { Load } from "../loading/Load";
import { Syncs } from "../loading/Syncs";
import { Ontology } from "../ontology/Ontology";
import { Schedules } from "../pipelines/Schedules";
import { Policies } from "../policies/Policies";
import { SavedQueries, StatementHistory } from "../sql/lists";
import { ByName, TablePage } from "../table/TablePage";
import { Loaded } from "../ui/states";
import { Lost, WithMenu } from "./frames";
import { useMay, useTenant } from "./tenant";

const Views = lazy(() => import("../pipelines/Views"));
const Workbench = lazy(() => import("../sql/Workbench"));

/** The first view that is of use to the caller. */
function GovernStart(): ReactNode {
  const { reads, links } = useTenant();
  const start = (held: string[]): string =>
    held.includes("CATALOG_MANAGE_ACCESS") ? "principals" : held.includes("AUDIT_READ") ? "audit" : "grants";
  return (
    <Loaded query={useQuery(reads.ownPrivileges({}))}>
      {(held) => <Navigate to={links.page(`govern/${start(held)}`)} replace />}
    </Loaded>
  );
}

function TenantOntology(): ReactNode {
  return <Ontology tenant={useTenant().tenant.name} mayManage={useMay({})("CATALOG_MANAGE_CONTENT")} />;
}

export function TenantRoutes(): ReactNode {
  const { links } = useTenant();
  const sql = [
    { text: "Editor", to: links.page("sql/editor"), icon: <SquareTerminal /> },
    { text: "Saved queries", to: links.page("sql/saved"), icon: <Bookmark /> },
    { text: "History", to: links.page("sql/history"), icon: <History /> },
  ];
  const pipelines = [
    { text: "Views", to: links.page("pipelines/views"), icon: <Workflow /> },
    { text: "Schedules", to: links.page("pipelines/schedules"), icon: <CalendarClock /> },
  ];
  const govern = [
    { text: "Principals", to: links.page("govern/principals"), icon: <User /> },
    { text: "Groups", to: links.page("govern/groups"), icon: <Users /> },
    { text: "Roles", to: links.page("govern/roles"), icon: <ShieldCheck /> },
    { text: "Grants", to: links.page("govern/grants"), icon: <KeyRound /> },
    { text: "Policies", to: links.page("govern/policies"), icon: <EyeOff /> },
    { text: "Jobs", to: links.page("govern/jobs"), icon: <ListChecks /> },
    { text: "Audit trail", to: links.page("govern/audit"), icon: <ScrollText /> },
  ];
  return (
    <Routes>
      <Route element={<Explorer />}>
        <Route index element={<TenantPage />} />
        <Route path="namespace" element={<SpacePage />} />
        <Route path="tables" element={<ByName />} />
        <Route path="tables/:id/:tab?" element={<TablePage />} />
        <Route path="search" element={<Search />} />
        <Route path="connections" element={<Connections />} />
        <Route path="load" element={<Load />} />
        <Route path="syncs" element={<Syncs />} />
        <Route path="foreign" element={<ForeignPage />} />
        <Route path="trash" element={<Trash />} />
        <Route path="connect" element={<Connect />} />
      </Route>
      <Route path="sql" element={<WithMenu label="SQL" items={sql} />}>
        <Route index element={<Navigate to={links.page("sql/editor")} replace />} />
        <Route path="editor" element={<Workbench />} />
        <Route path="saved" element={<SavedQueries />} />
        <Route path="history" element={<StatementHistory />} />
      </Route>
      <Route path="pipelines" element={<WithMenu label="Pipelines" items={pipelines} />}>
        <Route index element={<Navigate to={links.page("pipelines/views")} replace />} />
        <Route path="views" element={<Views />} />
        <Route path="schedules" element={<Schedules />} />
      </Route>
      <Route path="ontology/*" element={<TenantOntology />} />
      <Route path="govern" element={<WithMenu label="Govern" items={govern} />}>
        <Route index element={<GovernStart />} />
        <Route path="principals" element={<Principals />} />
        <Route path="groups" element={<Groups />} />
        <Route path="roles" element={<Roles />} />
        <Route path="grants" element={<Grants />} />
        <Route path="policies" element={<Policies />} />
        <Route path="jobs" element={<Jobs />} />
        <Route path="audit" element={<Audit />} />
      </Route>
      <Route path="*" element={<Lost />} />
    </Routes>
  );
}
