-- A day later: one migration, a little trade, and a deletion that somebody will ask about.
ALTER TABLE catalog.publishers ADD COLUMN active boolean NOT NULL DEFAULT true;
CREATE INDEX reviews_book_idx ON catalog.reviews (book_id);
DROP VIEW warehouse.low_stock;
CREATE TABLE sales.wishlists (
  customer_id integer REFERENCES sales.customers,
  book_id integer REFERENCES catalog.books,
  PRIMARY KEY (customer_id, book_id)
);
CREATE OR REPLACE FUNCTION sales.lifetime_value(customer integer) RETURNS numeric LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum(total), 0) FROM sales.orders WHERE customer_id = customer AND status = 'delivered'
$$;

INSERT INTO sales.wishlists VALUES (3, 17), (3, 42), (128, 5);
UPDATE catalog.books SET price = price + 1 WHERE id IN (2, 7, 19, 44);
UPDATE sales.orders SET status = 'shipped' WHERE status = 'paid' AND id < 15975;
UPDATE warehouse.stock SET copies = copies + 25 WHERE depot = 'RTM' AND copies = 0 AND book_id < 200;
INSERT INTO sales.orders (customer_id, placed_at)
SELECT n * 37, timestamptz '2026-03-01 09:12+00' + n * interval '83 minutes 17 seconds' FROM generate_series(1, 6) n;
INSERT INTO sales.order_lines (order_id, line, book_id, quantity, unit_price)
SELECT 16000 + id, 1, id, 1, price FROM catalog.books WHERE id <= 6 ORDER BY id;
DELETE FROM catalog.reviews WHERE book_id = 12;
