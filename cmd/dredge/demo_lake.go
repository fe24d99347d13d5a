package main

import (
	"context"
	"fmt"
	"slices"

	"dredge/catalog"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

const (
	demoCustomers = 200_000
	demoFiles     = 4
)

// writeDemoLake writes the customers as plain Parquet and the keys as a Delta table.
func writeDemoLake(ctx context.Context, lake *catalog.Lake) error {
	columns := schema.Columns("c_customer_sk long, c_customer_id, c_email_address, c_birth_year integer, c_country").Fields
	countries := []string{"Chile", "Ghana", "India", "Japan", "Norway", "Peru", "Spain"}
	var keys [][]any
	for file := range demoFiles {
		var rows [][]any
		for n := int64(file * demoCustomers / demoFiles); len(rows) < demoCustomers/demoFiles; n++ {
			id, address := fmt.Sprintf("C%07d", n), fmt.Sprintf("customer%06d@example.com", n)
			if rows = append(rows, []any{n, id, address, 1940 + n*7919%65, countries[n*31%7]}); n%10 == 0 {
				keys = append(keys, []any{id})
			}
		}
		if err := writeParquet(ctx, lake, fmt.Sprintf("gdpr/customer/part-%d.parquet", file), columns, rows); err != nil {
			return err
		}
	}
	if err := writeParquet(ctx, lake, "gdpr/keys_bulk/part-0.parquet", columns[1:2], keys); err != nil {
		return err
	}
	_, _, err := admin.Convert(ctx, lake.At("gdpr/keys_bulk"), "demo", nil, true)
	return err
}

func writeParquet(ctx context.Context, lake *catalog.Lake, key string, columns []schema.Field, rows [][]any) error {
	codec, err := parquet.CodecNamed("none")
	if err != nil {
		return err
	}
	file := &parquet.Buffer{Label: key}
	w, err := parquet.NewWriter(file, columns, codec)
	for batch := range slices.Chunk(rows, column.BatchRows) {
		if err == nil {
			err = w.Write(ctx, column.FromRows(columns, batch))
		}
	}
	if err == nil {
		_, err = w.Close()
	}
	if err != nil {
		return err
	}
	return lake.Store.Put(ctx, key, file.Bytes())
}
