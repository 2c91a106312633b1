-- What Carbon has none of, and tools ask for.

CREATE TABLE pg_aggregate (aggfnoid regproc, aggkind TEXT, aggnumdirectargs INT2, aggtransfn regproc,
  aggfinalfn regproc, aggsortop UINTEGER, aggtranstype UINTEGER, agginitval TEXT);
CREATE TABLE pg_auth_members (oid UINTEGER, roleid UINTEGER, member UINTEGER, grantor UINTEGER, admin_option BOOL,
  inherit_option BOOL, set_option BOOL);
CREATE TABLE pg_cast (oid UINTEGER, castsource UINTEGER, casttarget UINTEGER, castfunc UINTEGER, castcontext TEXT,
  castmethod TEXT);
CREATE TABLE pg_collation (oid UINTEGER, collname TEXT, collnamespace UINTEGER, collowner UINTEGER, collprovider TEXT,
  collisdeterministic BOOL, collencoding INT4, collcollate TEXT, collctype TEXT, colliculocale TEXT, collicurules TEXT,
  collversion TEXT);
CREATE TABLE pg_constraint (oid UINTEGER, conname TEXT, connamespace UINTEGER, contype TEXT, condeferrable BOOL,
  condeferred BOOL, convalidated BOOL, conrelid UINTEGER, contypid UINTEGER, conindid UINTEGER, conparentid UINTEGER,
  confrelid UINTEGER, confupdtype TEXT, confdeltype TEXT, confmatchtype TEXT, conislocal BOOL, coninhcount INT2,
  connoinherit BOOL, conkey INT2[], confkey INT2[], conpfeqop UINTEGER[], conppeqop UINTEGER[], conffeqop UINTEGER[],
  confdelsetcols INT2[], conexclop UINTEGER[], conbin TEXT);
CREATE TABLE pg_conversion (oid UINTEGER, conname TEXT, connamespace UINTEGER, conforencoding INT4, contoencoding INT4,
  condefault BOOL);
CREATE TABLE pg_db_role_setting (setdatabase UINTEGER, setrole UINTEGER, setconfig TEXT[]);
CREATE TABLE pg_default_acl (oid UINTEGER, defaclrole UINTEGER, defaclnamespace UINTEGER, defaclobjtype TEXT,
  defaclacl TEXT[]);
CREATE TABLE pg_depend (classid UINTEGER, objid UINTEGER, objsubid INT4, refclassid UINTEGER, refobjid UINTEGER,
  refobjsubid INT4, deptype TEXT);
CREATE TABLE pg_enum (oid UINTEGER, enumtypid UINTEGER, enumsortorder FLOAT, enumlabel TEXT);
CREATE TABLE pg_event_trigger (oid UINTEGER, evtname TEXT, evtevent TEXT, evtowner UINTEGER, evtfoid UINTEGER,
  evtenabled TEXT, evttags TEXT[]);
CREATE TABLE pg_extension (oid UINTEGER, extname TEXT, extowner UINTEGER, extnamespace UINTEGER, extrelocatable BOOL,
  extversion TEXT, extconfig UINTEGER[], extcondition TEXT[]);
CREATE TABLE pg_foreign_data_wrapper (oid UINTEGER, fdwname TEXT, fdwowner UINTEGER, fdwhandler UINTEGER,
  fdwvalidator UINTEGER, fdwacl TEXT[], fdwoptions TEXT[]);
CREATE TABLE pg_index (indexrelid UINTEGER, indrelid UINTEGER, indnatts INT2, indnkeyatts INT2, indisunique BOOL,
  indnullsnotdistinct BOOL, indisprimary BOOL, indisexclusion BOOL, indimmediate BOOL, indisclustered BOOL,
  indisvalid BOOL, indcheckxmin BOOL, indisready BOOL, indislive BOOL, indisreplident BOOL, indkey INT2[],
  indcollation UINTEGER[], indclass UINTEGER[], indoption INT2[], indexprs TEXT, indpred TEXT);
CREATE TABLE pg_indexes (schemaname TEXT, tablename TEXT, indexname TEXT, tablespace TEXT, indexdef TEXT);
CREATE TABLE pg_inherits (inhrelid UINTEGER, inhparent UINTEGER, inhseqno INT4, inhdetachpending BOOL);
CREATE TABLE pg_language (oid UINTEGER, lanname TEXT, lanowner UINTEGER, lanispl BOOL, lanpltrusted BOOL,
  lanplcallfoid UINTEGER, laninline UINTEGER, lanvalidator UINTEGER, lanacl TEXT[]);
CREATE TABLE pg_largeobject_metadata (oid UINTEGER, lomowner UINTEGER, lomacl TEXT[]);
CREATE TABLE pg_opclass (oid UINTEGER, opcmethod UINTEGER, opcname TEXT, opcnamespace UINTEGER, opcowner UINTEGER,
  opcfamily UINTEGER, opcintype UINTEGER, opcdefault BOOL, opckeytype UINTEGER);
CREATE TABLE pg_operator (oid UINTEGER, oprname TEXT, oprnamespace UINTEGER, oprowner UINTEGER, oprkind TEXT,
  oprleft UINTEGER, oprright UINTEGER, oprresult UINTEGER, oprcode regproc);
CREATE TABLE pg_opfamily (oid UINTEGER, opfmethod UINTEGER, opfname TEXT, opfnamespace UINTEGER, opfowner UINTEGER);
CREATE TABLE pg_partitioned_table (partrelid UINTEGER, partstrat TEXT, partnatts INT2, partdefid UINTEGER,
  partattrs INT2[], partclass UINTEGER[], partcollation UINTEGER[], partexprs TEXT);
CREATE TABLE pg_policy (oid UINTEGER, polname TEXT, polrelid UINTEGER, polcmd TEXT, polpermissive BOOL,
  polroles UINTEGER[], polqual TEXT, polwithcheck TEXT);
CREATE TABLE pg_publication (oid UINTEGER, pubname TEXT, pubowner UINTEGER, puballtables BOOL, pubinsert BOOL,
  pubupdate BOOL, pubdelete BOOL, pubtruncate BOOL, pubviaroot BOOL);
CREATE TABLE pg_publication_namespace (oid UINTEGER, pnpubid UINTEGER, pnnspid UINTEGER);
CREATE TABLE pg_publication_rel (oid UINTEGER, prpubid UINTEGER, prrelid UINTEGER, prqual TEXT, prattrs INT2[]);
CREATE TABLE pg_range (rngtypid UINTEGER, rngsubtype UINTEGER, rngmultitypid UINTEGER, rngcollation UINTEGER,
  rngsubopc UINTEGER, rngcanonical regproc, rngsubdiff regproc);
CREATE TABLE pg_replication_slots (slot_name TEXT, plugin TEXT, slot_type TEXT, database TEXT, active BOOL);
CREATE TABLE pg_rewrite (oid UINTEGER, rulename TEXT, ev_class UINTEGER, ev_type TEXT, ev_enabled TEXT, is_instead BOOL,
  ev_qual TEXT, ev_action TEXT);
CREATE TABLE pg_sequence (seqrelid UINTEGER, seqtypid UINTEGER, seqstart INT8, seqincrement INT8, seqmax INT8,
  seqmin INT8, seqcache INT8, seqcycle BOOL);
CREATE TABLE pg_sequences (schemaname TEXT, sequencename TEXT, sequenceowner TEXT, start_value INT8, min_value INT8,
  max_value INT8, increment_by INT8, cycle BOOL, cache_size INT8, last_value INT8);
CREATE TABLE pg_shdescription (objoid UINTEGER, classoid UINTEGER, description TEXT);
CREATE TABLE pg_statistic_ext (oid UINTEGER, stxrelid UINTEGER, stxname TEXT, stxnamespace UINTEGER, stxowner UINTEGER,
  stxstattarget INT4, stxkeys INT2[], stxkind TEXT[], stxexprs TEXT);
CREATE TABLE pg_stats (schemaname TEXT, tablename TEXT, attname TEXT, inherited BOOL, null_frac FLOAT, avg_width INT4,
  n_distinct FLOAT);
CREATE TABLE pg_trigger (oid UINTEGER, tgrelid UINTEGER, tgparentid UINTEGER, tgname TEXT, tgfoid UINTEGER, tgtype INT2,
  tgenabled TEXT, tgisinternal BOOL, tgconstrrelid UINTEGER, tgconstrindid UINTEGER, tgconstraint UINTEGER,
  tgdeferrable BOOL, tginitdeferred BOOL, tgnargs INT2, tgattr INT2[], tgargs TEXT, tgqual TEXT, tgoldtable TEXT,
  tgnewtable TEXT);
CREATE TABLE pg_ts_config (oid UINTEGER, cfgname TEXT, cfgnamespace UINTEGER, cfgowner UINTEGER, cfgparser UINTEGER);
CREATE TABLE pg_info.check_constraints (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT,
  check_clause TEXT);
CREATE TABLE pg_info.constraint_column_usage (table_catalog TEXT, table_schema TEXT, table_name TEXT, column_name TEXT,
  constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT);
CREATE TABLE pg_info.key_column_usage (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT,
  table_catalog TEXT, table_schema TEXT, table_name TEXT, column_name TEXT, ordinal_position INT4,
  position_in_unique_constraint INT4);
CREATE TABLE pg_info.referential_constraints (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT,
  unique_constraint_catalog TEXT, unique_constraint_schema TEXT, unique_constraint_name TEXT, match_option TEXT,
  update_rule TEXT, delete_rule TEXT);
CREATE TABLE pg_info.routines (specific_catalog TEXT, specific_schema TEXT, specific_name TEXT, routine_catalog TEXT,
  routine_schema TEXT, routine_name TEXT, routine_type TEXT, data_type TEXT, routine_definition TEXT);
CREATE TABLE pg_info.sequences (sequence_catalog TEXT, sequence_schema TEXT, sequence_name TEXT, data_type TEXT);
CREATE TABLE pg_info.table_constraints (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT,
  table_catalog TEXT, table_schema TEXT, table_name TEXT, constraint_type TEXT, is_deferrable TEXT,
  initially_deferred TEXT, enforced TEXT);
