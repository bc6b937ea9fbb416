AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket, network, roles and Athena table of a vcray cluster. One stack a region.

Parameters:
  SshFrom:
    Type: String
    Description: The addresses from which you run `ray`, such as 203.0.113.7/32.
    AllowedPattern: ^(\d{1,3}\.){3}\d{1,3}/(1[6-9]|2\d|3[0-2])$
    ConstraintDescription: must be an IPv4 range no wider than /16
  ScoresPrefix:
    Type: String
    Description: The folder that Athena reads as vcray.scores. It holds one score run, or several.
    Default: study/scores
    AllowedPattern: ^[\w.-]+(/[\w.-]+)*$
  # Both are Ubuntu 24.04. Each deployment fixes their ids.
  CpuImage:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  GpuImage:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id

Resources:
  # The bucket. It outlives the stack, so that a tear-down loses no result.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules: [{ ObjectOwnership: BucketOwnerEnforced }]
      LifecycleConfiguration:
        Rules:
          - Id: abandoned-copies
            Status: Enabled
            Prefix: ""
            AbortIncompleteMultipartUpload: { DaysAfterInitiation: 7 }
          - { Id: athena-results, Status: Enabled, Prefix: athena/, ExpirationInDays: 7 }
  OnlyOverTls:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: { Bool: { aws:SecureTransport: "false" } }

  # The network. Nodes have public addresses, to fetch packages and models without a NAT gateway.
  Network:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: 10.42.0.0/16, EnableDnsSupport: true, EnableDnsHostnames: true }
  Gateway:
    Type: AWS::EC2::InternetGateway
  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: { VpcId: !Ref Network, InternetGatewayId: !Ref Gateway }
  Routes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Network }
  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref Routes
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway
  RouteToS3:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref Network
      VpcEndpointType: Gateway
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      RouteTableIds: [!Ref Routes]
  # Where one zone has no spot node to give, Ray tries the next.
  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Network
      AvailabilityZone: !Select [0, !GetAZs ""]
      CidrBlock: 10.42.0.0/20
      MapPublicIpOnLaunch: true
  SubnetARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref SubnetA, RouteTableId: !Ref Routes }
  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Network
      AvailabilityZone: !Select [1, !GetAZs ""]
      CidrBlock: 10.42.16.0/20
      MapPublicIpOnLaunch: true
  SubnetBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref SubnetB, RouteTableId: !Ref Routes }
  SubnetC:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Network
      AvailabilityZone: !Select [2, !GetAZs ""]
      CidrBlock: 10.42.32.0/20
      MapPublicIpOnLaunch: true
  SubnetCRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref SubnetC, RouteTableId: !Ref Routes }

  # Nodes reach each other. From outside, only you reach the head, and only by SSH.
  NodesGroup:
    Type: AWS::EC2::SecurityGroup
    Properties: { VpcId: !Ref Network, GroupDescription: All nodes of the vcray cluster }
  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !GetAtt NodesGroup.GroupId
      SourceSecurityGroupId: !GetAtt NodesGroup.GroupId
      IpProtocol: "-1"
  SshGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref Network
      GroupDescription: SSH to the head of the vcray cluster
      SecurityGroupIngress: [{ IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref SshFrom }]

  # The roles. A worker reaches this bucket and nothing else. The head also starts and ends workers.
  BucketAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action:
              - s3:GetObject
              - s3:PutObject
              - s3:DeleteObject
              - s3:ListMultipartUploadParts
              - s3:AbortMultipartUpload
            Resource: !Sub ${Bucket.Arn}/*
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns: [!Ref BucketAccess]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: { Roles: [!Ref WorkerRole] }
  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns: [!Ref BucketAccess]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }
      Policies:
        - PolicyName: autoscaler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: SeeNodes
                Effect: Allow
                Action: ec2:DescribeInstances
                Resource: "*" # This action takes no narrower one.
              - Sid: StartOnlyThisClustersNodes
                Effect: Allow
                Action: ec2:RunInstances
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: { StringEquals: { aws:RequestTag/ray-cluster-name: vcray } }
              - Sid: StartThemWithThese
                Effect: Allow
                Action: ec2:RunInstances
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/${CpuTemplate}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/${GpuTemplate}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:security-group/${NodesGroup.GroupId}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:subnet/${SubnetA}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:subnet/${SubnetB}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:subnet/${SubnetC}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:key-pair/vcray*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::image/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::snapshot/*
              - Sid: GiveThemTheWorkersRole
                Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt WorkerRole.Arn
                Condition: { StringEquals: { iam:PassedToService: ec2.amazonaws.com } }
              - Sid: TagThemAsTheyStart
                Effect: Allow
                Action: ec2:CreateTags
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: { StringEquals: { ec2:CreateAction: RunInstances } }
              - Sid: TagAndEndOnlyThisClustersNodes
                Effect: Allow
                Action: [ec2:CreateTags, ec2:TerminateInstances]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: { StringEquals: { aws:ResourceTag/ray-cluster-name: vcray } }
              - Sid: FirstSpotRequestOfTheAccount
                Effect: Allow
                Action: iam:CreateServiceLinkedRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/spot.amazonaws.com/*
                Condition: { StringEquals: { iam:AWSServiceName: spot.amazonaws.com } }
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: { Roles: [!Ref HeadRole] }

  # cluster.yaml names these three, so it needs no id from this stack.
  HeadTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: vcray-head
      LaunchTemplateData:
        ImageId: !Ref CpuImage
        IamInstanceProfile: { Arn: !GetAtt HeadProfile.Arn }
        SecurityGroupIds: [!GetAtt NodesGroup.GroupId, !GetAtt SshGroup.GroupId]
  CpuTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: vcray-cpu
      LaunchTemplateData:
        ImageId: !Ref CpuImage
        IamInstanceProfile: { Arn: !GetAtt WorkerProfile.Arn }
        SecurityGroupIds: [!GetAtt NodesGroup.GroupId]
  GpuTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: vcray-gpu
      LaunchTemplateData:
        ImageId: !Ref GpuImage
        IamInstanceProfile: { Arn: !GetAtt WorkerProfile.Arn }
        SecurityGroupIds: [!GetAtt NodesGroup.GroupId]

  # Athena. It passes over a run's other files, since their names start with an underscore.
  Database:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput: { Name: vcray }
  ScoresTable:
    Type: AWS::Glue::Table
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref Database
      TableInput:
        Name: scores
        TableType: EXTERNAL_TABLE
        Parameters: { EXTERNAL: "TRUE", classification: parquet }
        StorageDescriptor:
          Location: !Sub s3://${Bucket}/${ScoresPrefix}/
          InputFormat: org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat
          SerdeInfo:
            SerializationLibrary: org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe
          Columns: # Matched by name: one that a run lacks is null.
            - { Name: source, Type: string }
            - { Name: image, Type: string }
            - { Name: image_id, Type: bigint }
            - { Name: width, Type: int }
            - { Name: height, Type: int }
            - { Name: regions, Type: int }
            - { Name: distinct_regions, Type: int }
            - { Name: complexity, Type: double }
            - { Name: error, Type: string }
            - { Name: size, Type: bigint }
            - { Name: version, Type: string }
            - { Name: away, Type: boolean }
            - { Name: grey, Type: boolean }
            - { Name: digest, Type: string }
            - { Name: clutter, Type: double }
            - { Name: colorfulness, Type: double }
            - { Name: compression_ratio, Type: double }
            - { Name: contrast, Type: double }
            - { Name: edge_density, Type: double }
            - { Name: feature_congestion, Type: double }
            - { Name: luminance, Type: double }
            - { Name: perceived, Type: double }
            - { Name: sae, Type: double }
            - { Name: subband_entropy, Type: double }
            - { Name: uae, Type: double }
  WorkGroup:
    Type: AWS::Athena::WorkGroup
    Properties:
      Name: vcray
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        EnforceWorkGroupConfiguration: true
        ResultConfiguration:
          OutputLocation: !Sub s3://${Bucket}/athena/
          EncryptionConfiguration: { EncryptionOption: SSE_S3 }

Outputs:
  Bucket:
    Value: !Ref Bucket
  BucketAccess:
    Description: The policy for any other role that runs vcray, such as that of Kubernetes pods.
    Value: !Ref BucketAccess
