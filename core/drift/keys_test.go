package drift_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// Each order's buyer and seller are different users, so pairing rows by the wrong key gives other values.
const (
	users      = "CREATE TABLE users (id int PRIMARY KEY, name text);"
	shopRows   = "INSERT INTO users VALUES (1, 'Ann'), (2, 'Bob'); INSERT INTO orders VALUES (1, 2, 1, 'Oslo'), (2, 1, 2, 'Rome');"
	orders     = "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int, city text);"
	twoKeys    = "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int REFERENCES users, city text);"
	lessOrders = "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int);"
	lessTwo    = "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int REFERENCES users);"
	moreUsers  = "CREATE TABLE users (id int PRIMARY KEY, name text, city text);"
	pets       = "CREATE TABLE pets (id int PRIMARY KEY);"
)

// Every choice that drift offers is run on rows, and must leave each value with the row that it belonged to.
func TestEveryChoiceKeepsValuesWithTheirRows(t *testing.T) {
	type results map[string]string
	for name, c := range map[string]struct {
		old, rows, new, question, query string
		// want has the rows after each choice that keeps any.
		want results
	}{
		"an extract keyed by another table": {users + orders, shopRows,
			users + lessOrders + "CREATE TABLE places (id int PRIMARY KEY REFERENCES users, city text);", "table orders: drop-add (tie)", "", nil},
		"an extract that an old column points to": {users + orders, shopRows,
			users + "CREATE TABLE places (id int PRIMARY KEY, city text); CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int REFERENCES places);",
			"table orders: drop-add (tie)", "", nil},
		"an extract whose key is a column that moved": {users + "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int REFERENCES orders, city text);", shopRows,
			users + "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users); CREATE TABLE places (seller int REFERENCES orders, city text);",
			"table orders: drop-add (tie)", "", nil},
		"an extract whose key is named as a column that stays": {"CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff, team text);", "",
			"CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff); CREATE TABLE teams (boss int PRIMARY KEY REFERENCES staff, team text);",
			"table staff: drop-add (tie)", "", nil},
		"an extract from a table with a child table": {users + "CREATE TABLE admins () INHERITS (users);", "",
			"CREATE TABLE users (id int PRIMARY KEY); CREATE TABLE admins () INHERITS (users); CREATE TABLE names (id int PRIMARY KEY, name text);",
			"table users: drop-add (tie)", "", nil},
		"a table of its own with a key of the same name": {users + orders, shopRows,
			users + lessOrders + "CREATE TABLE places (id serial PRIMARY KEY, owner int REFERENCES users, city text);", "table orders: drop-add (tie)", "", nil},
		"a new name for a table that is keyed by another": {users + orders, "",
			users + "CREATE TABLE places (id int PRIMARY KEY REFERENCES users, seller int, city text);", "table orders: rename:places drop-add (tie)", "", nil},
		"an extract with its own id": {users + orders, shopRows,
			users + lessOrders + "CREATE TABLE places (id int GENERATED ALWAYS AS IDENTITY (START 7) PRIMARY KEY, sale int REFERENCES orders, city text);",
			"table orders: extract:places drop-add", "SELECT sale, city FROM places", results{"extract:places": "1|Oslo 2|Rome"}},
		"an extract with two foreign keys": {users + orders, shopRows,
			users + lessOrders + "CREATE TABLE places (a int REFERENCES orders, b int REFERENCES orders, city text);",
			"table orders: extract:places:places_a_fkey extract:places:places_b_fkey drop-add (tie)", "SELECT a, b, city FROM places",
			results{"extract:places:places_a_fkey": "1||Oslo 2||Rome", "extract:places:places_b_fkey": "|1|Oslo |2|Rome"}},
		"an extract that a new column points to": {users + orders, shopRows,
			users + "CREATE TABLE places (id int PRIMARY KEY, city text); CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users, seller int, place int REFERENCES places);",
			"table orders: extract:places drop-add", "SELECT o.id, city FROM orders o JOIN places p ON p.id = place", results{"extract:places": "1|Oslo 2|Rome"}},
		"a move": {users + orders, shopRows, moreUsers + lessOrders,
			"column orders.city: move:users.city drop-add", "SELECT name, city FROM users", results{"move:users.city": "Ann|Rome Bob|Oslo"}},
		"a move with two foreign keys": {users + twoKeys, shopRows, moreUsers + lessTwo,
			"column orders.city: move:users.city:orders_buyer_fkey move:users.city:orders_seller_fkey drop-add (tie)", "SELECT name, city FROM users",
			results{"move:users.city:orders_buyer_fkey": "Ann|Rome Bob|Oslo", "move:users.city:orders_seller_fkey": "Ann|Oslo Bob|Rome"}},
		"a move where the source adds a foreign key": {users + orders, shopRows, moreUsers + lessTwo,
			"column orders.city: move:users.city drop-add (tie)", "SELECT name, city FROM users", results{"move:users.city": "Ann|Rome Bob|Oslo"}},
		"a join with two foreign keys": {users + twoKeys, shopRows, "CREATE TABLE orders (id int PRIMARY KEY, buyer int, seller int, city text, name text);",
			"table users: join:orders:orders_buyer_fkey join:orders:orders_seller_fkey drop-add (tie)", "SELECT city, name FROM orders",
			results{"join:orders:orders_buyer_fkey": "Oslo|Bob Rome|Ann", "join:orders:orders_seller_fkey": "Oslo|Ann Rome|Bob"}},
		"a copy whose references are to another table": {users + pets + orders, shopRows,
			users + pets + orders + "CREATE TABLE pet_orders (id int PRIMARY KEY, buyer int REFERENCES pets, seller int, city text);", "", "", nil},
		"a copy": {users + orders, shopRows, users + orders + strings.Replace(orders, "orders", "old_orders", 1),
			"table old_orders: copy:orders create", "TABLE old_orders", results{"copy:orders": "1|2|1|Oslo 2|1|2|Rome"}},
		"a twin that becomes the table's parent": {users + orders, shopRows,
			users + "CREATE TABLE all_orders (id int, buyer int, seller int, city text);" + orders + "ALTER TABLE orders INHERIT all_orders;", "", "", nil},
		"a merge": {users + "CREATE TABLE x (who int REFERENCES users, a text); CREATE TABLE y (who int REFERENCES users, a text);",
			"INSERT INTO users VALUES (1), (2); INSERT INTO x VALUES (2, 'x'); INSERT INTO y VALUES (1, 'y');", users + "CREATE TABLE z (who int REFERENCES users, a text);",
			"table x: merge:z rename:z drop-add", "TABLE z", results{"merge:z": "1|y 2|x", "rename:z": "2|x"}},
		"a merge of references to two tables": {users + pets + "CREATE TABLE x (who int REFERENCES users, a text); CREATE TABLE y (who int REFERENCES pets, a text);", "",
			users + pets + "CREATE TABLE z (who int REFERENCES users, a text);", "table x: rename:z drop-add (tie); table y: drop-add rename:z", "TABLE z", results{"rename:z": ""}},
		"a new name that refers to another table": {users + pets + orders, "", users + pets + strings.Replace(orders, "buyer int REFERENCES users", "pet int REFERENCES pets", 1),
			"column orders.buyer: rename:pet drop-add (tie)", "TABLE orders", results{"rename:pet": ""}},
		"a primary key in the place of a unique constraint": {
			"CREATE TABLE users (id int PRIMARY KEY, code int NOT NULL UNIQUE, name text); CREATE TABLE notes (who int REFERENCES users, code int REFERENCES users (code));",
			"INSERT INTO users VALUES (1, 2, 'Ann'), (2, 1, 'Bob'); INSERT INTO notes VALUES (1, 2);",
			"CREATE TABLE users (id int NOT NULL, code int PRIMARY KEY, name text); CREATE TABLE notes (who int REFERENCES users, code int REFERENCES users);",
			"table users: carry drop-add", "TABLE notes", results{"carry": "2|2"}},
		"a primary key on a new column": {users + orders, shopRows,
			"CREATE TABLE users (id int NOT NULL, name text, serial int GENERATED ALWAYS AS IDENTITY (START 2 INCREMENT -1 MINVALUE 0 MAXVALUE 9) PRIMARY KEY);" + orders,
			"table users: carry drop-add", "SELECT city, name FROM orders JOIN users ON buyer = serial", results{"carry": "Oslo|Bob Rome|Ann"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := summary(t, c.old, c.new, drift.Answers{}); got != c.question {
				t.Fatalf("asked %q, want %q", got, c.question)
			}
			before, source := logOf(t, c.old), sourceOf(t, c.new)
			result, _ := drift.Compare(before, source, drift.Options{}, drift.Answers{})
			for key, want := range c.want {
				answers := drift.Answers{Given: map[string]string{result.Questions[0].ID: key}, Assume: drift.AssumeDropAdd}
				after, _ := converged(t, before, source, drift.Options{}, answers)
				script, err := emit.Migrate(after, emit.Between(len(before.Entries), len(after.Entries)), emit.Options{})
				if err != nil {
					t.Fatal(err)
				}
				db := pgtest.New(t)
				if got := strings.ReplaceAll(db.Query(c.old+c.rows+script.Text()+c.query+" ORDER BY 1"), "\n", " "); got != want {
					t.Errorf("%s gives %q, want %q", key, got, want)
				}
			}
		})
	}
}
