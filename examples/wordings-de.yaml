# German commands in place of the English ones. Use it with `wordings: examples/wordings-de.yaml`.
replace: true
track:
  train:
    - (folge|folg) (mir|dem Gesicht|der Person)
    - (schau|sieh) mich an
    - behalte (mich|die Person) im Bild
  test: [lass mich nicht aus den Augen]
slow:
  - folge (mir|dem Gesicht) (langsam|sanft)
  - dreh dich ganz gemächlich zu mir
face_left: [folge dem Gesicht links, schau auf das linke Gesicht]
face_right: [folge dem Gesicht rechts, schau auf das rechte Gesicht]
person_left:
  train: [folge der Person (ganz links|links außen), beobachte die linke Person]
  test: [behalte die Person ganz links im Blick]
person_right:
  train: [folge der Person (ganz rechts|rechts außen), beobachte die rechte Person]
  test: [behalte die Person ganz rechts im Blick]
closest: [folge der vordersten Person, "schau die Person an, die dir am nächsten ist"]
attribute:
  hat: [folge der Person mit (Hut|dem Hut|der Mütze)]
  glasses: [folge der Person mit (Brille|der Brille)]
  beard: [folge der Person mit Bart, beobachte die bärtige Person]
named: ["(folge|beobachte) {name}", "schau {name} an"]
stop: [stopp, halt still, nicht bewegen, hör auf]
search: [such (jemanden|mich), "schau, ob jemand da ist"]
