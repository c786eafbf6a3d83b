package sqltext

import "strings"

// class is what is known of a function.
type class uint8

const (
	classUnknown   class = iota
	classScalar          // its value follows from its arguments and the settings of the pool
	classAggregate       // it takes many rows
	classSet             // it gives many rows
	classClock           // it reads the time
	classVolatile        // it is random, or belongs to a connection or transaction
	classEffect          // it writes or locks
)

func classify(name string, f Flavor) class {
	if c := builtins[f][name]; c != classUnknown || f != Postgres && f != Standard {
		return c
	}
	for _, prefix := range postgresEffectPrefixes {
		if strings.HasPrefix(name, prefix) {
			return classEffect
		}
	}
	return classUnknown
}

var postgresEffectPrefixes = [...]string{
	"pg_advisory_", "pg_try_advisory_", "dblink", "pg_stat_reset", "pg_create_", "pg_drop_", "pg_replication_",
	"pg_logical_", "pg_backup_", "pg_wal_replay_",
}

var builtins = [...]map[string]class{
	Standard:  classes(lists{effect: postgres.effect + " " + mysql.effect + " " + sqlite.effect + " " + sqlServer.effect}),
	Postgres:  classes(postgres),
	MySQL:     classes(mysql),
	SQLite:    classes(sqlite),
	SQLServer: classes(sqlServer),
}

// lists names the built-ins of a flavor. Window functions count as scalars, since OVER gives them away.
type lists struct{ scalar, aggregate, set, clock, volatile, effect string }

func classes(l lists) map[string]class {
	m := map[string]class{}
	fill(m, classScalar, common.scalar, l.scalar)
	fill(m, classAggregate, common.aggregate, l.aggregate)
	fill(m, classSet, l.set)
	fill(m, classClock, commonClocks, l.clock)
	fill(m, classVolatile, l.volatile)
	fill(m, classEffect, l.effect)
	return m
}

var common = lists{
	scalar: `abs acos asin atan cast ceiling coalesce concat concat_ws cos degrees exp floor format log log10 lower ltrim
		nullif pi power radians replace round rtrim sign sin sqrt substring tan trim upper
		row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value`,
	aggregate: `avg count max min sum`,
}

var postgres = lists{
	scalar: `acosd acosh asind asinh atan2 atan2d atand atanh cbrt ceil cosd cosh cot cotd div erf erfc factorial gcd lcm ln
		min_scale mod pow scale sind sinh tand tanh trim_scale trunc width_bucket greatest least num_nonnulls num_nulls nth_value
		ascii bit_count bit_length btrim casefold char_length character_length chr convert convert_from convert_to crc32 crc32c
		decode encode get_bit get_byte initcap left length lpad md5 normalize octet_length overlay parse_ident position
		quote_ident quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_replace
		regexp_split_to_array regexp_substr repeat reverse right rpad set_bit set_byte sha224 sha256 sha384 sha512 split_part
		starts_with string_to_array strpos substr to_ascii to_bin to_hex to_oct translate unistr hashtext hashtextextended
		age date date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days justify_hours
		justify_interval make_date make_interval make_time make_timestamp make_timestamptz time timestamp timestamptz timetz
		timezone to_char to_date to_number to_timestamp bool float4 float8 int2 int4 int8 text
		array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
		array_prepend array_remove array_replace array_reverse array_sort array_to_string array_upper cardinality trim_array
		array_to_json json json_array json_array_length json_build_array json_build_object json_exists json_extract_path
		json_extract_path_text json_object json_populate_record json_query json_scalar json_serialize json_strip_nulls
		json_to_record json_typeof json_value jsonb_array_length jsonb_build_array jsonb_build_object jsonb_exists
		jsonb_exists_all jsonb_exists_any jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object
		jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first jsonb_populate_record jsonb_pretty
		jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_to_record jsonb_typeof row_to_json to_json to_jsonb
		daterange int4range int8range numrange tsrange tstzrange isempty lower_inc lower_inf upper_inc upper_inf range_merge
		abbrev broadcast family host hostmask inet_merge inet_same_family masklen netmask network set_masklen
		enum_first enum_last enum_range uuid_extract_timestamp uuid_extract_version
		area box center circle diameter height line lseg npoints point polygon radius width
		numnode phraseto_tsquery plainto_tsquery setweight strip to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd
		websearch_to_tsquery xmlattributes xmlcomment xmlconcat xmlelement xmlexists xmlforest xmlparse xmlserialize xpath xpath_exists
		current_database current_schema current_schemas format_type pg_column_size pg_has_role pg_size_bytes pg_size_pretty
		pg_sleep pg_sleep_for pg_typeof version grouping`,
	aggregate: `any_value array_agg bit_and bit_or bit_xor bool_and bool_or corr covar_pop covar_samp every json_agg
		json_agg_strict json_arrayagg json_object_agg json_objectagg jsonb_agg jsonb_agg_strict jsonb_object_agg mode
		percentile_cont percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2
		regr_slope regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp string_agg var_pop var_samp variance xmlagg`,
	set: `generate_series generate_subscripts unnest json_array_elements json_array_elements_text json_each json_each_text
		json_object_keys json_populate_recordset json_table json_to_recordset jsonb_array_elements jsonb_array_elements_text
		jsonb_each jsonb_each_text jsonb_object_keys jsonb_path_query jsonb_populate_recordset jsonb_to_recordset
		regexp_matches regexp_split_to_table string_to_table`,
	clock: `now clock_timestamp statement_timestamp transaction_timestamp timeofday localtime localtimestamp`,
	volatile: `random random_normal array_sample array_shuffle gen_random_uuid gen_random_bytes gen_salt uuidv4 uuidv7
		uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 currval lastval current_query current_setting pg_backend_pid
		inet_client_addr inet_client_port inet_server_addr inet_server_port pg_my_temp_schema pg_postmaster_start_time
		txid_current txid_current_if_assigned txid_current_snapshot txid_status pg_current_xact_id
		pg_current_xact_id_if_assigned pg_current_snapshot pg_xact_status pg_current_wal_lsn pg_export_snapshot mxid_age`,
	effect: `nextval setval setseed set_config pg_notify pg_cancel_backend pg_terminate_backend pg_reload_conf pg_promote
		pg_rotate_logfile pg_switch_wal lo_creat lo_create lo_export lo_from_bytea lo_import lo_open lo_put lo_truncate
		lo_unlink lowrite`,
}

var mysql = lists{
	scalar: `atan2 ceil conv cot crc32 crc32c ln log2 pow truncate greatest least if ifnull isnull nvl nvl2 nth_value
		ascii bin bit_count bit_length char_length character_length charset chr coercibility collation convert elt
		export_set field find_in_set from_base64 hex insert instr lcase left length lengthb locate lpad make_set mid
		natural_sort_key oct octet_length ord position quote regexp_instr regexp_like regexp_replace regexp_substr repeat
		reverse right rpad sformat soundex space strcmp substr substring_index to_base64 to_char ucase unhex weight_string
		aes_decrypt aes_encrypt compress md5 sha sha1 sha2 uncompress uncompressed_length
		add_months adddate addtime convert_tz date date_add date_format date_sub datediff datetime day dayname dayofmonth dayofweek
		dayofyear extract from_days from_unixtime get_format hour last_day makedate maketime microsecond minute month
		monthname period_add period_diff quarter sec_to_time second str_to_date subdate subtime time time_format time_to_sec
		timediff timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp week weekday weekofyear year yearweek
		json_array json_array_append json_array_insert json_compact json_contains json_contains_path json_depth json_detailed
		json_equals json_exists json_extract json_insert json_keys json_length json_loose json_merge json_merge_patch
		json_merge_preserve json_normalize json_object json_overlaps json_pretty json_query json_quote json_remove
		json_replace json_schema_valid json_search json_set json_storage_size json_type json_unquote json_valid json_value
		bin_to_uuid inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 is_uuid uuid_to_bin
		point st_area st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_contains st_distance st_distance_sphere
		st_geomfromgeojson st_geomfromtext st_geomfromwkb st_intersects st_length st_srid st_within st_x st_y mbrcontains
		any_value extractvalue updatexml current_role current_user database schema session_user system_user user version sleep grouping`,
	aggregate: `bit_and bit_or bit_xor group_concat json_arrayagg json_objectagg median percentile_cont percentile_disc
		st_collect std stddev stddev_pop stddev_samp var_pop var_samp variance`,
	set:   `json_table`,
	clock: `now curdate curtime sysdate utc_date utc_time utc_timestamp localtime localtimestamp`,
	volatile: `rand random_bytes uuid uuid_short uuid_v4 uuid_v7 sys_guid encrypt connection_id last_insert_id lastval found_rows
		row_count is_free_lock is_used_lock ps_current_thread_id load_file`,
	effect: `get_lock release_lock release_all_locks nextval setval`,
}

var sqlite = lists{
	scalar: `acosh asinh atan2 atanh ceil cosh ln log2 mod pow sinh tanh trunc if ifnull iif likelihood likely unlikely nth_value
		hex instr length octet_length printf quote soundex substr typeof unhex unicode unistr zeroblob sqlite_version
		date datetime julianday strftime time timediff unixepoch
		json json_array json_array_length json_error_position json_extract json_insert json_object json_patch json_pretty
		json_quote json_remove json_replace json_set json_type json_valid jsonb jsonb_array jsonb_extract jsonb_insert
		jsonb_object jsonb_patch jsonb_remove jsonb_replace jsonb_set`,
	aggregate: `group_concat string_agg total json_group_array json_group_object jsonb_group_array jsonb_group_object
		median percentile percentile_cont percentile_disc`,
	set:      `generate_series json_each json_tree jsonb_each jsonb_tree`,
	volatile: `random randomblob changes total_changes last_insert_rowid`,
	effect:   `load_extension writefile`,
}

var sqlServer = lists{
	scalar: `atn2 cot square greatest least choose iif isnull isnumeric convert parse try_cast try_convert try_parse
		bit_count get_bit left_shift right_shift set_bit ascii charindex datalength difference left len patindex quotename
		replicate reverse right soundex space str string_escape stuff translate unicode unistr
		regexp_count regexp_instr regexp_like regexp_replace regexp_substr base64_decode base64_encode
		binary_checksum checksum compress decompress hashbytes
		date_bucket dateadd datediff datediff_big datefromparts datename datepart datetime2fromparts datetimefromparts
		datetimeoffsetfromparts datetrunc day eomonth isdate month smalldatetimefromparts switchoffset time timefromparts
		todatetimeoffset year isjson json_array json_modify json_object json_path_exists json_query json_value
		db_name schema_name sql_variant_property grouping grouping_id`,
	aggregate: `approx_count_distinct approx_percentile_cont approx_percentile_disc checksum_agg count_big json_arrayagg
		json_objectagg percentile_cont percentile_disc stdev stdevp string_agg var varp`,
	set:   `generate_series openjson string_split`,
	clock: `getdate getutcdate sysdatetime sysdatetimeoffset sysutcdatetime`,
	volatile: `rand newid newsequentialid crypt_gen_random scope_identity ident_current rowcount_big context_info session_context
		connectionproperty current_request_id current_transaction_id xact_state min_active_rowversion`,
	effect: `openquery openrowset opendatasource`,
}
