; Runs of paths unroll a loop along its pattern.
; RUN: rm -rf %t.profile
; RUN: cobra-cc -w -fcobra-generate=%t.profile -fcobra-counts-only -fcobra-paths=k:3 %s -o %t.trainee
; RUN: env -u COBRA_PROFILE %t.trainee
; RUN: %opt -passes=cobra-early,verify -cobra-use=%t.profile -cobra-disable=paths \
; RUN:   -pass-remarks=cobra -pass-remarks-missed=cobra %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=SAYS <%t
; RUN: %opt -passes=cobra-early -cobra-use=%t.profile -cobra-disable=paths -cobra-disable=runs %s \
; RUN:   | FileCheck %s --check-prefix=OFF
; OFF-NOT: .path

@sink = internal global i32 0

define void @put(i32 %value) {
  store volatile i32 %value, ptr @sink
  ret void
}

; One round is three trips in a row, and each leaves for the old body if it strays.
; SAYS: runs: pattern: unrolled a loop that repeats 3 paths in 100% of its iterations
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

define i32 @main() {
entry:
  call void @pattern()
  call void @pinned()
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
