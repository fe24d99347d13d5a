package command

import (
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
)

// An effect says how a statement stands to the session's transaction.
type effect int

const (
	reads   effect = iota
	changes        // as a part of the transaction
	commits        // the transaction first, as MySQL's DDL does
)

// A handler runs one kind of statement. Without columns it answers with a count of rows.
type handler struct {
	effect  effect
	run     func(*runner) error
	columns schema.Type
}

var (
	historyColumns = schema.Columns(`version long, timestamp timestamp, userId, userName, operation, operationParameters map, job, notebook,
		clusterId, readVersion long, isolationLevel, isBlindAppend boolean, operationMetrics map, userMetadata, engineInfo`)
	detailColumns = schema.Columns(`format, id, name, description, location, createdAt timestamp, lastModified timestamp, partitionColumns list,
		clusteringColumns list, numFiles long, sizeInBytes long, properties map, minReaderVersion integer, minWriterVersion integer, tableFeatures list`)
	explainColumns = schema.Columns(`table, files_in_table long, files_read long, files_to_rewrite long, files_to_drop long, bytes_to_touch long,
		rows_to_delete long, rows_to_update long, rows_to_insert long, rows_to_copy long`)
	restoreColumns = schema.Columns(`table_size_after_restore long, num_of_files_after_restore long, num_removed_files long, num_restored_files long,
		removed_files_size long, restored_files_size long`)
	cloneColumns = schema.Columns(`source_table_size long, source_num_of_files long, num_removed_files long, num_copied_files long,
		removed_files_size long, copied_files_size long`)
	convertColumns    = schema.Columns("path, version long, num_files long, status")
	vacuumColumns     = schema.Columns("action, path, bytes long, detail")
	optimizeColumns   = schema.Columns("path, metrics map")
	erasureColumns    = schema.Columns("request_id, status, step, path, row_count long, bytes long, detail")
	receiptColumns    = schema.Columns("receipt")
	findingColumns    = schema.Columns("table_name, place, path, row_count long, detail")
	linkColumns       = schema.Columns("subject long, kind, value, status, doubt long, path, row_json, detail")
	exportColumns     = schema.Columns("table_name, row_json")
	suggestionColumns = schema.Columns("table_name, column_name, tag, value, evidence, statement")
	retentionColumns  = schema.Columns("path, action, row_count long, files long, bytes long, detail")
	grantColumns      = schema.Columns("grants")
	pairColumns       = schema.Columns("key, value")
)

func with[S any](run func(*runner, S) error, statement S) func(*runner) error {
	return func(r *runner) error { return run(r, statement) }
}

// unlessTemporary is the effect of DDL: a temporary table's ends no transaction.
func unlessTemporary(temporary bool) effect {
	if temporary {
		return changes
	}
	return commits
}

func unlessDryRun(dryRun bool) effect {
	if dryRun {
		return reads
	}
	return commits
}

func handlerOf(statement dialect.Statement) handler {
	var count schema.Type // an answer with no columns
	switch s := statement.(type) {
	case *dialect.Change, *dialect.Merge, *dialect.Insert, *dialect.Load:
		return handler{changes, with((*runner).change, statement), count}
	case *dialect.AlterTable:
		return handler{commits, with((*runner).alterTable, s), count}
	case *dialect.Truncate:
		return handler{commits, with((*runner).change, statement), count}
	case *dialect.CreateTable:
		if s.Clone != nil {
			return handler{commits, with((*runner).clone, s), cloneColumns}
		}
		return handler{unlessTemporary(s.Temporary), with((*runner).createTable, s), count}
	case *dialect.DropTable:
		return handler{unlessTemporary(s.Temporary), with((*runner).dropTables, s), count}
	case *dialect.DropView:
		return handler{reads, with((*runner).dropViews, s), count}
	case *dialect.CreateTempView:
		return handler{reads, with((*runner).createTempView, s), count}
	case *dialect.CreateDatabase:
		return handler{commits, with((*runner).createDatabase, s), count}
	case *dialect.DropDatabase:
		return handler{commits, with((*runner).dropDatabase, s), count}
	case *dialect.Convert:
		return handler{commits, with((*runner).convert, s), convertColumns}
	case *dialect.Vacuum:
		return handler{unlessDryRun(s.DryRun), with((*runner).vacuum, s), vacuumColumns}
	case *dialect.Optimize:
		return handler{commits, with((*runner).optimize, s), optimizeColumns}
	case *dialect.Restore:
		return handler{commits, with((*runner).restore, s), restoreColumns}
	case *dialect.Erase:
		return handler{unlessDryRun(s.DryRun), with((*runner).erase, s), erasureColumns}
	case *dialect.FinishErasures:
		return handler{commits, with((*runner).finishErasures, s), erasureColumns}
	case *dialect.ApproveErasure:
		return handler{commits, with((*runner).approveErasure, s), erasureColumns}
	case *dialect.ExplainSubject:
		return handler{reads, with((*runner).explainSubject, s), linkColumns}
	case *dialect.ExplainErasure:
		return handler{reads, with((*runner).explainErasure, s), linkColumns}
	case *dialect.VerifyErasure:
		return handler{reads, with((*runner).verifyErasure, s), erasureColumns}
	case *dialect.ShowReceipt:
		return handler{reads, with((*runner).showReceipt, s), receiptColumns}
	case *dialect.FindSubject:
		return handler{reads, with((*runner).findSubject, s), findingColumns}
	case *dialect.ExportSubject:
		return handler{reads, with((*runner).exportSubject, s), exportColumns}
	case *dialect.SuggestTags:
		return handler{reads, with((*runner).suggestTags, s), suggestionColumns}
	case *dialect.Pseudonymize:
		return handler{commits, with((*runner).pseudonymize, s), erasureColumns}
	case *dialect.EnforceRetention:
		return handler{unlessDryRun(s.DryRun), with((*runner).enforceRetention, s), retentionColumns}
	case *dialect.CreateRawZone:
		return handler{commits, with((*runner).createRawZone, s), count}
	case *dialect.DropRawZone:
		return handler{commits, with((*runner).dropRawZone, s), count}
	case *dialect.DefineEvent:
		return handler{commits, with((*runner).defineEvent, s), count}
	case *dialect.DropEvent:
		return handler{commits, with((*runner).dropEvent, s), count}
	case *dialect.GrantPII:
		return handler{commits, with((*runner).grantPII, s), count}
	case *dialect.DefineUsers:
		return handler{commits, with((*runner).defineUsers, s), count}
	case *dialect.CreateRoles:
		return handler{commits, with((*runner).createRoles, s), count}
	case *dialect.DropAccounts:
		return handler{commits, with((*runner).dropAccounts, s), count}
	case *dialect.RenameUsers:
		return handler{commits, with((*runner).renameUsers, s), count}
	case *dialect.Grant:
		return handler{commits, with((*runner).grant, s), count}
	case *dialect.RevokeAll:
		return handler{commits, with((*runner).revokeAll, s), count}
	case *dialect.GrantRoles:
		return handler{commits, with((*runner).grantRoles, s), count}
	case *dialect.SetRole:
		return handler{reads, with((*runner).setRole, s), count}
	case *dialect.ShowGrants:
		return handler{reads, with((*runner).showGrants, s), grantColumns}
	case *dialect.Flush:
		return handler{reads, with((*runner).flush, s), count}
	case *dialect.StartTransaction:
		return handler{reads, with((*runner).startTransaction, s), count}
	case *dialect.EndTransaction:
		return handler{reads, with((*runner).endTransaction, s), count}
	case *dialect.SetTransaction:
		return handler{reads, with((*runner).setTransaction, s), count}
	case *dialect.LockTables:
		return handler{reads, with((*runner).lockTables, s), count}
	case *dialect.DescribeHistory:
		return handler{reads, with((*runner).describeHistory, s), historyColumns}
	case *dialect.DescribeDetail:
		return handler{reads, with((*runner).describeDetail, s), detailColumns}
	case *dialect.ShowProperties:
		return handler{reads, with((*runner).showProperties, s), pairColumns}
	case *dialect.Explain:
		return handler{reads, with((*runner).explain, s), explainColumns}
	case *dialect.SetSpark:
		if s.Value == "" {
			return handler{reads, with((*runner).showSpark, s), pairColumns}
		}
		return handler{reads, with((*runner).setSpark, s), count}
	case *dialect.Kill:
		return handler{reads, with((*runner).kill, s), count}
	}
	return handler{reads, func(*runner) error { return errNoSuchStatement }, count}
}
