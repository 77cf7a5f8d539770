; Graphs that clang seldom emits are counted exactly: parallel edges with phis, unreachable blocks,
; and a computed jump that names a target twice.
; RUN: %opt -passes=cobra-early,cobra-lower-probes -cobra-linked-runtime -verify-each %s -o /dev/null
; RUN: rm -rf %t.profile
; RUN: cobra-cc -w -O0 -fcobra-generate=%t.profile %s -o %t
; RUN: %t
; RUN: %opt -passes=cobra-early -cobra-use=%t.profile %s | FileCheck %s

; CHECK: switch i32 %value
; CHECK: ], !prof [[SWITCH:![0-9]+]]
define i32 @parallel(i32 %value) {
entry:
  switch i32 %value, label %join [ i32 0, label %join
                                   i32 1, label %other
                                   i32 2, label %join ]
other:
  br label %join
orphan:
  br i1 true, label %orphan, label %join
join:
  %result = phi i32 [ 0, %entry ], [ 0, %entry ], [ 0, %entry ], [ 1, %other ], [ 2, %orphan ]
  ret i32 %result
}

; CHECK: indirectbr {{.*}}, !prof [[COMPUTED:![0-9]+]]
define i32 @computed(i32 %value) {
  %is_low = icmp ult i32 %value, 3
  %target = select i1 %is_low, ptr blockaddress(@computed, %low), ptr blockaddress(@computed, %high)
  indirectbr ptr %target, [label %low, label %low, label %high]
low:
  ret i32 0
high:
  ret i32 1
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %i, 1
  call i32 @parallel(i32 %half)
  call i32 @computed(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 11
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}

; CHECK-DAG: [[SWITCH]] = !{!"branch_weights", i32 5, i32 2, i32 2, i32 2}
; CHECK-DAG: [[COMPUTED]] = !{!"branch_weights", i32 3, i32 0, i32 8}
