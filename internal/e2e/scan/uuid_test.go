//go:build go1.27

package scan

import (
	"reflect"
	"uuid"
)

func init() {
	destinations = append(destinations, reflect.TypeFor[uuid.UUID]())
	uuidArguments = append(uuidArguments, uuid.MustParse(someUUID))
}
