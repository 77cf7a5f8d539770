; Runs of paths unroll a loop along its pattern, and join an interpreter's handlers.
; RUN: rm -rf %t.profile
; RUN: cobra-cc -w -fcobra-generate=%t.profile -fcobra-counts-only -fcobra-paths=k:3 %s -o %t.trainee
; RUN: env -u COBRA_PROFILE %t.trainee
; RUN: %opt -passes=cobra-early,verify -cobra-use=%t.profile -cobra-disable=paths \
; RUN:   -pass-remarks=cobra -pass-remarks-missed=cobra %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=SAYS <%t
; RUN: %opt -passes=cobra-early -cobra-use=%t.profile -cobra-disable=paths -cobra-disable=runs %s \
; RUN:   | FileCheck %s --check-prefix=OFF
; OFF-NOT: {{\.path|cobra\.jump}}

@sink = internal global i32 0

define void @put(i32 %value) {
  store volatile i32 %value, ptr @sink
  ret void
}

; One round is three trips in a row, and each leaves for the old body if it strays.
; SAYS: runs: pattern: unrolled a loop that repeats 3 paths in 100% of its trips
; CHECK-LABEL: define void @pattern
; CHECK-COUNT-3: urem i32
; CHECK-NOT: urem i32
; CHECK: ret void
define void @pattern() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %place = urem i32 %i, 3
  %is_last = icmp eq i32 %place, 2
  br i1 %is_last, label %right, label %left
left:
  call void @put(i32 1)
  br label %latch
right:
  call void @put(i32 2)
  br label %latch
latch:
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, 3000
  br i1 %goes_on, label %head, label %end
end:
  ret void
}

; SAYS: runs: pinned: left a loop that repeats 2 paths {{.*}}: the source or a flag says how
; CHECK-LABEL: define void @pinned
; CHECK-NOT: .path
define void @pinned() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_odd = trunc i32 %i to i1
  br i1 %is_odd, label %odd, label %latch
odd:
  call void @put(i32 1)
  br label %latch
latch:
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, 3000
  br i1 %goes_on, label %head, label %end, !llvm.loop !0
end:
  ret void
}

; Opcode 1 is always followed by 2, and that by 1 or 3 in turn. After 3 comes 1, or the end.
@code = internal constant [6 x i8] c"\01\02\01\02\03\00"

; SAYS: runs: switched: joined a handler and the one that follows it in 100% of its runs
; CHECK-LABEL: define i32 @switched
; CHECK: head.path:
; CHECK: [[OP:%.*]] = load i8
; CHECK: [[IS_TWO:%.*]] = icmp eq i8 [[OP]], 2
; CHECK-NEXT: br i1 [[IS_TWO]], label %two, label %cobra.jump{{[0-9]*}}, !prof
; CHECK: {{^}}one:
; CHECK: br label %head.path{{$}}
; CHECK: {{^}}two:
; CHECK: br label %head{{$}}
define i32 @switched() {
entry:
  br label %head
head:
  %at = phi ptr [ @code, %entry ], [ %after, %one ], [ %after, %two ], [ %after, %three ]
  %sum = phi i32 [ 0, %entry ], [ %added, %one ], [ %doubled, %two ], [ %sum, %three ]
  %op = load i8, ptr %at
  %after = getelementptr i8, ptr %at, i64 1
  switch i8 %op, label %end [ i8 1, label %one  i8 2, label %two  i8 3, label %three
    i8 4, label %three  i8 5, label %three  i8 6, label %three  i8 7, label %three
    i8 8, label %three ]
one:
  %added = add i32 %sum, 5
  br label %head
two:
  %doubled = shl i32 %sum, 1
  br label %head
three:
  br label %head
end:
  ret i32 %sum
}

@labels = internal constant [4 x ptr] [ptr blockaddress(@threaded, %end),
  ptr blockaddress(@threaded, %one), ptr blockaddress(@threaded, %two),
  ptr blockaddress(@threaded, %three)]

; The place in the table is tested, and not the label. Without a table nothing can be.
; SAYS-DAG: runs: threaded: joined a handler
; SAYS-DAG: runs: threaded: did not join a handler {{.*}}: no one opcode selects the second
; CHECK-LABEL: define void @threaded
; CHECK: [[IS_TWO:%.*]] = icmp eq i64 %op1, 2
; CHECK-NEXT: br i1 [[IS_TWO]], label %two, label %cobra.jump
; CHECK-COUNT-1: indirectbr
; CHECK-NOT: indirectbr
define void @threaded() {
entry:
  br label %jump
jump:
  %at = phi ptr [ @code, %entry ], [ %after, %one ], [ %after, %two ], [ %after, %three ]
  %label = phi ptr [ blockaddress(@threaded, %one), %entry ], [ %label1, %one ],
                   [ %label2, %two ], [ blockaddress(@threaded, %end), %three ]
  %after = getelementptr i8, ptr %at, i64 1
  indirectbr ptr %label, [label %end, label %one, label %two, label %three, label %end, label %end,
                          label %end, label %end, label %end]
one:
  %byte1 = load i8, ptr %after
  %op1 = zext i8 %byte1 to i64
  %slot1 = getelementptr [4 x ptr], ptr @labels, i64 0, i64 %op1
  %label1 = load ptr, ptr %slot1
  br label %jump
two:
  %byte2 = load i8, ptr %after
  %op2 = zext i8 %byte2 to i64
  %slot2 = getelementptr ptr, ptr @labels, i64 %op2
  %label2 = load ptr, ptr %slot2
  br label %jump
three:
  br label %jump
end:
  ret void
}

define i32 @main() {
entry:
  call void @pattern()
  call void @pinned()
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  call i32 @switched()
  call void @threaded()
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %next, 1000
  br i1 %goes_on, label %again, label %end
end:
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
