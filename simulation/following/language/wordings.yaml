# The built-in commands, in the form of a user's own file; see docs/commands.md.
# Those under `val` and `test` are never trained on. Do not move one between splits: merged datasets would leak.
# Words that mean nothing, such as "for a while", come under every label, or a model takes them for a sign of one.
track:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the face|the person|that face|this person)
    - (follow|look at|watch|face|track) me
    - keep me in the middle of the picture
    - keep your eyes on me
    - can you follow me
    - please keep the face centred
    - turn towards the person you can see
    - point the camera at that person
    - don't lose sight of them
    - keep them in frame
    - eyes on me, please
    - stay with me as I move around
    - centre the face in the shot
    - could you keep looking at this person
    - film whoever is in front of you
    - lock on to that face
    - turn to face me
    - I want you to follow my face
    - keep the person in view
    - aim at the person in the room
    - (hey robot,|would you|now) follow them
    - follow them (for a while|for a minute|from now on)
    - hold the camera on them
    - (keep|hold) (me|them|that person) in (the middle|the picture|sight)
  val:
    - keep me in the shot
    - would you watch this person for me
    - swing round to that face
    - hold them in the centre
  test:
    - follow me around the room
    - keep an eye on that person
    - make sure my face stays centred
    - point yourself at me
    - could you track them, please
slow:
  train:
    - track the face slowly
    - follow the person gently
    - slowly follow the face
    - gently keep the camera on the person
    - (follow|track|watch) me (slowly|gently|smoothly)
    - follow me, but take it slow
    - turn slowly towards the person
    - keep up with me, nice and slow
    - move gently while you track the face
    - no sudden moves, just follow me
    - track them at a slow pace
    - pan smoothly after that person
    - take your time following the face
    - be gentle as you follow
    - please go slow and keep me centred
    - (hey robot,|would you|now) follow them slowly
    - follow them slowly (for a while|for a minute|from now on)
    - hold the camera on the person, but turn slowly
    - keep (me|them|that person) in (the middle|sight), but (slowly|gently)
    - don't (hurry|rush) as you follow the person
  val:
    - slowly turn to face me
    - ease the camera gently onto them
    - follow at a leisurely pace
  test:
    - keep me in frame, and do it slowly
    - gently follow my face
    - smoothly track that person
    - follow them without rushing
face_left:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the face on the left|the face to the left|the left-hand face)
    - turn to the face on the left
    - there is a face to the left, follow it
    - swing left to that face
    - centre the face that is left of the middle
    - please watch the face over on the left
    - can you look at the face off to the left
    - aim at the face on the left side
    - look left, at that face
    - (hey robot,|would you|now) follow the face on the left
    - follow the face on the left (for a while|for a minute|from now on)
    - hold the camera on the face on the left
  val:
    - point the camera at the face on the left
    - pan left until the face is centred
  test:
    - keep your eyes on the face to the left
    - the face on the left, please
    - bring the left-hand face to the centre
face_right:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the face on the right|the face to the right|the right-hand face)
    - turn to the face on the right
    - there is a face to the right, follow it
    - swing right to that face
    - centre the face that is right of the middle
    - please watch the face over on the right
    - can you look at the face off to the right
    - aim at the face on the right side
    - look right, at that face
    - (hey robot,|would you|now) follow the face on the right
    - follow the face on the right (for a while|for a minute|from now on)
    - hold the camera on the face on the right
  val:
    - point the camera at the face on the right
    - pan right until the face is centred
  test:
    - keep your eyes on the face to the right
    - the face on the right, please
    - bring the right-hand face to the centre
person_left:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the person on the left|the leftmost person|whoever is furthest left|the one on the left)
    - turn to the person at the far left
    - can you follow the one who is most to the left
    - please centre the leftmost one
    - of these people, watch the one on the left
    - ignore the others and track the left one
    - keep the person on the left in frame
    - point the camera at whoever is on the left
    - film the person at the left end
    - I want the one on the left side
    - lock on to the left-hand person
    - switch to the person on the left
    - no, the one on the left
    - (hey robot,|would you|now) follow the leftmost of the people
    - follow the leftmost of the people (for a while|for a minute|from now on)
    - hold the camera on the leftmost of the people
  val:
    - aim at the leftmost of them
    - keep your eyes on whoever is on the left
    - the left one, please
  test:
    - keep an eye on the person furthest to the left
    - could you focus on the leftmost person
    - pick the one at the left and follow them
    - show me who is on the far left
person_right:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the person on the right|the rightmost person|whoever is furthest right|the one on the right)
    - turn to the person at the far right
    - can you follow the one who is most to the right
    - please centre the rightmost one
    - of these people, watch the one on the right
    - ignore the others and track the right one
    - keep the person on the right in frame
    - point the camera at whoever is on the right
    - film the person at the right end
    - I want the one on the right side
    - lock on to the right-hand person
    - switch to the person on the right
    - no, the one on the right
    - (hey robot,|would you|now) follow the rightmost of the people
    - follow the rightmost of the people (for a while|for a minute|from now on)
    - hold the camera on the rightmost of the people
  val:
    - aim at the rightmost of them
    - keep your eyes on whoever is on the right
    - the right one, please
  test:
    - keep an eye on the person furthest to the right
    - could you focus on the rightmost person
    - pick the one at the right and follow them
    - show me who is on the far right
closest:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on) (the closest person|the nearest person|the nearest face|whoever is closest)
    - turn to the person nearest to you
    - can you follow the one who is closest to the camera
    - please centre the nearest one
    - of these people, watch the one in the foreground
    - ignore the others and track the closest one
    - keep the nearest person in frame
    - point the camera at whoever is nearest
    - film the person who is least far away
    - I want the one at the front
    - lock on to the closest face
    - switch to the nearer person
    - no, the one closer to you
    - (hey robot,|would you|now) follow the nearest of the people
    - follow the nearest of the people (for a while|for a minute|from now on)
    - hold the camera on the nearest of the people
  val:
    - aim at the closest of them
    - keep your eyes on whoever is nearest
    - the closest one, please
  test:
    - keep an eye on the person closest to you
    - could you focus on the nearest person
    - pick the one in the foreground and follow them
    - show me who is nearest
attribute:
  hat:
    train:
      - (track|follow|look at|watch|keep the camera on|stay on) (the person in the hat|the person wearing a hat|the one with the hat)
      - turn to whoever has a hat on
      - can you follow the one who is wearing a hat
      - please centre the one in a hat
      - ignore the others and track the hat wearer
      - keep the person with a hat in frame
      - point the camera at whoever wears a hat
      - film the person with something on their head
      - I want the one in the hat
      - switch to the person with the hat on
      - no, the one with the hat
      - (hey robot,|would you|now) follow the one in a hat
      - follow the one in a hat (for a while|for a minute|from now on)
      - hold the camera on the one in a hat
    val:
      - aim at the one who has a hat
      - the one in the hat, please
    test:
      - keep an eye on the person with a hat on
      - could you focus on whoever is wearing the hat
      - pick the one in a hat and follow them
  glasses:
    train:
      - (track|follow|look at|watch|keep the camera on|stay on) (the person with glasses|the person wearing glasses|the one in glasses)
      - turn to whoever has glasses on
      - can you follow the one who is wearing glasses
      - please centre the one in spectacles
      - ignore the others and track the glasses wearer
      - keep the person with glasses in frame
      - point the camera at whoever wears glasses
      - film the person with the spectacles
      - I want the one in the glasses
      - switch to the person with the glasses on
      - no, the one with the glasses
      - (hey robot,|would you|now) follow the one with glasses
      - follow the one with glasses (for a while|for a minute|from now on)
      - hold the camera on the one with glasses
    val:
      - aim at the one who has glasses
      - the one in the glasses, please
    test:
      - keep an eye on the person with glasses on
      - could you focus on whoever is wearing spectacles
      - pick the one in glasses and follow them
  beard:
    train:
      - (track|follow|look at|watch|keep the camera on|stay on) (the person with the beard|the bearded person|the one with a beard)
      - turn to whoever has a beard
      - can you follow the one who has a beard
      - please centre the bearded one
      - ignore the others and track the bearded face
      - keep the person with a beard in frame
      - point the camera at whoever is bearded
      - film the person with facial hair
      - I want the one with the beard
      - switch to the person with the beard
      - no, the one with the beard
      - (hey robot,|would you|now) follow the one with a beard
      - follow the one with a beard (for a while|for a minute|from now on)
      - hold the camera on the one with a beard
    val:
      - aim at the one who has a beard
      - the one with the beard, please
    test:
      - keep an eye on the person with a beard
      - could you focus on whoever has the beard
      - pick the bearded one and follow them
  other:
    train:
      - (track|follow|look at|watch|keep the camera on|stay on) the person {attribute}
      - (turn to|switch to|film) the one {attribute}
    val:
      - aim at the one {attribute}
    test:
      - focus on the person {attribute}
stop:
  train:
    - stop (moving|following|tracking|following me|tracking me|there|now|turning)
    - (please|just|ok,) stop
    - (hold|stay|keep) still
    - don't move
    - do not follow anyone
    - freeze
    - halt
    - pause
    - wait there
    - that's enough
    - stay where you are
    - leave the camera where it is
    - hold that position
    - can you stop, please
    - quit following me
    - (hey robot,|would you|now) stop
    - (stop|wait|pause|stay still) (for a while|for a minute)
    - keep still from now on
    - hold the camera steady, and follow nobody
  val:
    - stop watching me
    - keep the camera still
    - pause for a moment
  test:
    - stop the camera
    - please don't move any more
    - hold still for a second
    - stop turning, please
search:
  train:
    - (find|look for|search for) (someone|somebody|a person|a face|people)
    - find me
    - look around for anyone
    - search the room
    - see if anyone is here
    - is anybody there? have a look around
    - scan the room for a person
    - find someone and follow them
    - look around until you see a face
    - can you find me
    - go and find someone to watch
    - sweep the room for people
    - where is everybody? search for them
    - (hey robot,|would you|now) find someone
    - search for someone (for a while|for a minute|from now on)
  val:
    - try to find a person
    - look around the room for me
    - hunt for a face
  test:
    - search until you see somebody
    - could you find anyone in the room
    - scan around for a face
    - look for me
named:
  train:
    - (track|follow|look at|watch|keep the camera on|stay on|turn to|switch to|film) {name}
    - (hey robot,|would you|can you|please|now) follow {name}
    - follow {name} (for a while|for a minute|from now on)
    - ignore the others and track {name}
    - keep {name} in frame
    - point the camera at {name}
  val:
    - aim at {name}
    - "{name}, please"
  test:
    - keep an eye on {name}
    - could you focus on {name}
